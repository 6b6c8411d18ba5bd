import { WEIGHTS } from '../ranking/weights.js';
import { stemmerOf, stemOf } from '../text/stems.js';
import { plainOf, spellingOf } from '../text/terms.js';
import { isUnspaced, isWord, type Token, tokensOf } from '../text/tokenizer.js';
import { type Concept, sequenceOf } from './concepts.js';

let compiled = { key: '', groups: [] as Token[][][] };

/** Gives each run of concepts that spells a synonym the others of its group as further patterns. */
export function addSynonyms(concepts: Concept[], synonyms: string[][], languages: string[]): void {
  const key = JSON.stringify(synonyms);
  if (compiled.key !== key)
    compiled = {
      key,
      groups: synonyms.map((group) =>
        group.map((text) => tokensOf(text).filter(isWord)).filter(({ length }) => length),
      ),
    };
  const stemmers = languages.map((language) => stemmerOf(language)).filter(Boolean);
  const isSame = (a: Token, b: Token): boolean =>
    plainOf(a.term) === plainOf(b.term) ||
    (a.term[0] === b.term[0] &&
      stemmers.some((stemmer) => stemOf(spellingOf(a.term), stemmer) === stemOf(spellingOf(b.term), stemmer)));
  const words = concepts.flatMap((concept) =>
    concept.role === 'word' ? concept.words.map((word) => ({ word, concept })) : [],
  );

  for (const group of compiled.groups) {
    for (const synonym of group) {
      for (let first = 0; first + synonym.length <= words.length; first++) {
        if (!synonym.every((word, at) => isSame(word, words[first + at]!.word))) continue;
        const run = words.slice(first, first + synonym.length);
        // A synonym of `db` says nothing about `db_name`.
        if (run[0]!.word !== run[0]!.concept.words[0] || run.at(-1)!.word !== run.at(-1)!.concept.words.at(-1))
          continue;
        const others = group
          .filter((other) => other !== synonym)
          .map((other) => sequenceOf(other, WEIGHTS.synonym, isUnspaced(other[0]!.term)));
        for (const concept of new Set(run.map((word) => word.concept))) concept.patterns.push(...others);
      }
    }
  }
}
