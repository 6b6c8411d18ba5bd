import { WEIGHTS } from '../ranking/weights.js';
import type { Snapshot } from '../reader/snapshot.js';
import { type Concept, patternOf, slotOf } from './concepts.js';
import { isKnown } from './forms.js';

const MAX_JOINED = 4;

/** Lets neighbouring words match the one word that they spell together, as `http client` does `HttpClient`. */
export function addCompounds(concepts: Concept[], snapshot: Snapshot): void {
  const isPlain = ({ role, words, text }: Concept): boolean =>
    role === 'word' && words.length === 1 && /^\p{L}{2,}$/u.test(text);
  for (let first = 0; first < concepts.length; first++) {
    for (let end = first + 2; end <= Math.min(concepts.length, first + MAX_JOINED); end++) {
      const run = concepts.slice(first, end);
      const term = run.map(({ text }) => text).join('');
      if (!run.every(isPlain) || !isKnown(term, snapshot)) continue;
      for (const { patterns } of run) patterns.push(patternOf([slotOf(term)], WEIGHTS.joinedWords, 1));
    }
  }
}
