import type { SearchHit } from '../model/index.js';
import type { Query } from './text-index.js';
import { fold, locateWords, type Word } from './words.js';

const LENGTH = 220;
const LEAD_IN = 50;
const CHUNK = 2000;

interface PhraseMatch {
  phrase: number;
  start: number;
  end: number;
}

function matchesIn(text: string, phrases: Query['required']): PhraseMatch[] {
  const words = [...locateWords(text)];
  const matches: PhraseMatch[] = [];
  words.forEach(({ start }, at) => {
    phrases.forEach(({ words: wanted, prefix }, phrase) => {
      const last = wanted.length - 1;
      const fits = (word: string, i: number): boolean =>
        prefix && i === last ? Boolean(words[at + i]?.word.startsWith(word)) : words[at + i]?.word === word;
      if (wanted.every(fits)) matches.push({ phrase, start, end: (words[at + last] as Word).end });
    });
  });
  return matches;
}

/** The passage with the most of the query's phrases close together. Only chunks that may beat the best are split into words. */
function bestStart(text: string, phrases: Query['required']): number {
  let best = { start: 0, found: 0 };
  for (let from = 0, tried = 0; from < text.length && best.found < phrases.length && tried < 20; from += CHUNK) {
    const chunk = text.slice(from, from + CHUNK + LENGTH);
    const plain = fold(chunk).toLowerCase();
    if (phrases.filter(({ words }) => words.every((word) => plain.includes(word))).length <= best.found) continue;
    tried++;
    const matches = matchesIn(chunk, phrases);
    for (const { start } of matches) {
      const near = matches.filter((match) => match.start >= start && match.end <= start + LENGTH - LEAD_IN);
      const found = new Set(near.map(({ phrase }) => phrase)).size;
      if (found > best.found) best = { start: from + start, found };
      if (found === phrases.length) break;
    }
  }
  return best.start;
}

export function snippetOf(text: string, { required }: Query): Pick<SearchHit, 'snippet' | 'highlights'> {
  const from = Math.max(0, bestStart(text, required) - LEAD_IN);
  let passage = text.slice(from, from + LENGTH);
  if (from > 0) passage = `…${passage.replace(/^\S{0,20}\s+|^\p{Cs}/u, '')}`;
  if (from + LENGTH < text.length) passage = `${passage.replace(/\s+\S{0,20}$|\p{Cs}$/u, '')}…`;
  const snippet = passage.replace(/\s+/g, ' ').trim();
  const highlights: [number, number][] = [];
  for (const { start, end } of matchesIn(snippet, required)) {
    const last = highlights.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else highlights.push([start, end]);
  }
  return { snippet, highlights };
}
