import { stopWordsOf } from '../text/stop-words.js';
import type { Concept } from './concepts.js';

/**
 * Marks the concepts that say little, and returns whether the query is a question. A question needs only its most
 * telling words. Another query needs all but its stop words.
 */
export function markStopWords(query: string, concepts: Concept[], languages: string[]): boolean {
  const { opening, small, framing } = stopWordsOf(languages);
  const words = concepts.filter(({ role }) => role === 'word');
  // Capitals mark a keyword, as in "what does IS NULL do".
  const isKeyword = ({ words: [word] }: Concept): boolean =>
    /^\p{Lu}{2,}$/u.test(query.slice(word!.start, word!.end)) && /\p{Ll}/u.test(query);
  const stops = words.filter(
    (word) => (opening.has(word.text) || small.has(word.text) || /^[-&|:/?]$/.test(word.text)) && !isKeyword(word),
  );
  const telling = concepts.filter(
    (concept) => (concept.role === 'word' || concept.role === 'phrase') && !stops.includes(concept),
  );
  if (!telling.length) return false;
  for (const stop of stops) stop.role = 'stop';
  const opens = concepts.length >= 3 && stops[0] === concepts[0] && opening.has(stops[0]!.text);
  const isQuestion =
    opens || (words.length > 1 && /[\p{L}\p{N}][?？]\s*$/u.test(query)) || (stops.length >= 2 && words.length >= 5);
  const framed = telling.filter((word) => word.role === 'word' && framing.has(word.text) && !isKeyword(word));
  if (isQuestion && framed.length < telling.length) for (const word of framed) word.role = 'framing';
  return isQuestion;
}
