import { hashText, type LostText } from '../model/index.js';
import { hasDigit, missingFrom, wordsOf } from './words.js';

const MIN_WORDS_LOST = 8;
const MIN_SHARE_LOST = 0.15;
const MIN_NOTICE_WORDS = 3;
const MAX_NOTICES = 8;
const MAX_CHARACTERS = 200_000;

const linesOf = (text: string): string[] => text.slice(0, MAX_CHARACTERS).split('\n');
/** An error page may quote a reference number or the URL, so neither counts. */
const plainWords = (line: string): string[] =>
  wordsOf(line.replace(/\S*\/\S*/g, ' ')).filter((word) => !hasDigit(word));

/**
 * Whether a page has lost a good part of its text and gained little in its place. An error inside a heavy template
 * looks like this, and keeps too much of the page for a fingerprint to notice.
 */
export function lostText(before: string, after: string): LostText | undefined {
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const removed = missingFrom(newLines, oldLines).flatMap(wordsOf);
  const added = missingFrom(oldLines, newLines);
  const lost = missingFrom(added.flatMap(wordsOf), removed);
  if (lost.length < MIN_WORDS_LOST || lost.length < wordsOf(oldLines.join(' ')).length * MIN_SHARE_LOST) return;
  const gained = missingFrom(removed, added.flatMap(wordsOf));
  if (gained.length > lost.length / 2) return;
  const known = new Set(removed);
  const notices = added
    .map(plainWords)
    .filter(
      (words) => words.length >= MIN_NOTICE_WORDS && words.filter((word) => !known.has(word)).length > words.length / 2,
    );
  return {
    lost: hashText(lost.filter((word) => !hasDigit(word)).join()),
    notices: notices.slice(0, MAX_NOTICES).map((words) => hashText(words.join())),
  };
}
