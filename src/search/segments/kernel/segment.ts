// Sorts the occurrences by term, and writes the lists that `../postings.ts` describes.

import { HEADING_WORDS, IS_ENTRY, LINK_CODE, TARGET_BYTES } from '../format';
import { Lists, writeVarint } from './lists';
import { documents, NOWHERE, occurrences, targets, usedTerms } from './occurrences';
import { counts, firstCodeOf, sortTerms, termAt, textOf } from './terms';
import { newVector } from './vector';

/** An occurrence here is its document above eight bits of fields, and its position. */
const sorted = newVector();
const lists = new Lists();

/** The shorter heading stands, and a real heading before an entry. */
function rankOf(fields: i32): i32 {
  return (fields & HEADING_WORDS ? fields & HEADING_WORDS : 8) * 2 + i32((fields & IS_ENTRY) !== 0);
}

function joinFields(a: i32, b: i32): i32 {
  // A word that the title has both within and outside its name counts for the name.
  const title = a & 0x70 && b & 0x70 ? min(a & 0x70, b & 0x70) : (a | b) & 0x70;
  return ((a | b) & 0x80) | title | ((rankOf(a) <= rankOf(b) ? a : b) & 0x0f);
}

function writeLists(from: usize, to: usize, isLink: bool): void {
  const postings = lists.postings;
  const positions = lists.positions;
  const most = i32(to - from);
  let posting = postings.reserve(most * 2);
  let place = positions.reserve(most);
  for (let at = from, previous = -1; at < to; ) {
    const document = load<i32>(at) >> 8;
    const start = place;
    let count = 0;
    let fields = 0;
    for (let last = 0; at < to && load<i32>(at) >> 8 === document; at += 8) {
      if (load<u8>(at)) fields = joinFields(fields, load<u8>(at));
      const position = load<i32>(at, 4);
      if (position === NOWHERE) continue;
      if (isLink) {
        store<u64>(place, load<u64>(targets.start + position));
        place += TARGET_BYTES;
      } else place = writeVarint(place, position - last);
      last = position;
      count++;
    }
    if (!count) continue;
    posting = writeVarint(posting, document - previous);
    posting = writeVarint(posting, (count << 1) | i32(fields !== 0));
    posting = writeVarint(posting, i32(place - start));
    if (fields) store<u8>(posting++, fields);
    previous = document;
  }
  postings.length = i32(posting - postings.start);
  positions.length = i32(place - positions.start);
}

/** A counting sort. Afterwards each term's count says where its occurrences end. */
function sortOccurrences(): void {
  for (let at = 0, start = 0; at < usedTerms.length; at += 4) {
    const place = counts.start + load<i32>(usedTerms.start + at) * 4;
    const count = load<i32>(place);
    store<i32>(place, start);
    start += count * 8;
  }
  const out = sorted.reserve(occurrences.length);
  documents.push(occurrences.length);
  for (let document = 0, at = occurrences.start; (document + 1) * 4 < documents.length; document++) {
    for (const end = occurrences.start + load<i32>(documents.start + document * 4, 4); at < end; at += 8) {
      const place = counts.start + (load<u32>(at) >> 8) * 4;
      const offset = load<i32>(place);
      store<i32>(place, offset + 8);
      store<i32>(out + offset, (document << 8) | load<u8>(at));
      store<i32>(out + offset, load<i32>(at, 4), 4);
    }
  }
}

export function finishSegment(): Lists {
  lists.clear();
  sortTerms(usedTerms.start, usedTerms.length / 4);
  sortOccurrences();
  for (let at = 0, start = 0; at < usedTerms.length; at += 4) {
    const id = load<i32>(usedTerms.start + at);
    const end = load<i32>(counts.start + id * 4);
    store<i32>(counts.start + id * 4, 0);
    const before = lists.postings.length;
    writeLists(sorted.start + start, sorted.start + end, firstCodeOf(id) === LINK_CODE);
    start = end;
    if (lists.postings.length > before) lists.endTerm(textOf(termAt(id)), termAt(id).bytes);
  }
  return lists;
}
