import type { Form } from '../query/forms.js';
import type { Lists } from '../reader/lists.js';
import type { PlacedSegment } from '../reader/snapshot.js';
import type { ByteReader } from '../segments/bytes.js';
import { END, Postings } from '../segments/postings.js';
import type { SlotMatches } from './slots.js';

/** Steps through one term's documents, and through its positions in the current one. */
class TermCursor extends Postings {
  readonly form: Form;
  position = END;
  readonly #positions: ByteReader;
  readonly #start: number;

  constructor(lists: Lists, { reader }: PlacedSegment, form: Form) {
    super(lists.reader(reader, form.term));
    this.form = form;
    this.#positions = lists.reader(reader, reader.positionsList(form.term));
    this.#start = this.#positions.at;
  }

  rewind(): void {
    const positions = this.#positions;
    positions.at = this.#start + this.positionsStart;
    positions.end = this.#start + this.positionsEnd;
    this.position = positions.varint();
  }

  atLeast(wanted: number): number {
    let { position } = this;
    if (position >= wanted) return position;
    const positions = this.#positions;
    const { bytes, end } = positions;
    let { at } = positions;
    while (position < wanted) {
      if (at >= end) position = END;
      else if (bytes[at]! < 0x80) position += bytes[at++]!;
      else {
        positions.at = at;
        position += positions.varint();
        at = positions.at;
      }
    }
    positions.at = at;
    this.position = position;
    return position;
  }
}

/** Steps through the positions of all of a slot's forms in one segment. Documents must be visited in order. */
export class SlotCursor {
  /** The weight of the form at the position that `atLeast` returned last. */
  weight = 0;
  /** The fields and the count of the current document's first form. */
  fields = 0;
  count = 0;
  readonly #lists: Lists;
  readonly #segment: PlacedSegment;
  readonly #slot: SlotMatches;
  readonly #index: number;
  readonly #cursors: TermCursor[];
  readonly #completions = new Map<number, TermCursor>();
  readonly #active: TermCursor[] = [];
  #activeCount = 0;

  /** `slot.needPositions` must have been fetched for the documents that will be visited. */
  constructor(lists: Lists, slot: SlotMatches, segment: PlacedSegment, index: number) {
    this.#lists = lists;
    this.#segment = segment;
    this.#slot = slot;
    this.#index = index;
    this.#cursors = slot.forms[index]!.text.map((form) => new TermCursor(lists, segment, form));
  }

  /** Moves to the start of a document of the snapshot, and returns whether the slot has positions in it. */
  seek(document: number): boolean {
    const own = document - this.#segment.base;
    const active = this.#active;
    let count = 0;
    for (let at = 0; at < this.#cursors.length; at++) {
      const cursor = this.#cursors[at]!;
      const { stemmer } = cursor.form;
      if (cursor.seek(own) && (!stemmer || stemmer === this.#segment.reader.stemmers[own])) active[count++] = cursor;
    }
    const completion = this.#slot.completionIn(document);
    if (completion >= 0) {
      const cursor = this.#completionCursor(completion);
      if (cursor.seek(own)) active[count++] = cursor;
    }
    for (let at = 0; at < count; at++) active[at]!.rewind();
    this.weight = count ? active[0]!.form.weight : 0;
    this.fields = count ? active[0]!.fields : 0;
    this.count = count ? active[0]!.count : 0;
    this.#activeCount = count;
    return count > 0;
  }

  /** Returns the first position from `wanted` on, or `END`. It never goes back. */
  atLeast(wanted: number): number {
    if (this.#activeCount === 1) return this.#active[0]!.atLeast(wanted);
    let least = END;
    for (let at = 0; at < this.#activeCount; at++) {
      const cursor = this.#active[at]!;
      const position = cursor.atLeast(wanted);
      if (position > least || (position === least && cursor.form.weight <= this.weight)) continue;
      least = position;
      this.weight = cursor.form.weight;
    }
    return least;
  }

  #completionCursor(term: number): TermCursor {
    let cursor = this.#completions.get(term);
    if (!cursor) {
      const { weight } = this.#slot.forms[this.#index]!.completions.find(({ from, to }) => term >= from && term < to)!;
      cursor = new TermCursor(this.#lists, this.#segment, { term, weight, stemmer: 0 });
      this.#completions.set(term, cursor);
    }
    return cursor;
  }
}

/** Returns the first position from `wanted` on at which the slots follow each other, or `END`. */
export function nextSequence(cursors: SlotCursor[], wanted: number, mayShareWord: boolean): number {
  const step = mayShareWord ? 0 : 1;
  for (let start = cursors[0]!.atLeast(wanted); start < END; ) {
    let last = start;
    let at = 1;
    for (; at < cursors.length; at++) {
      const position = cursors[at]!.atLeast(last + step);
      const isNext = position <= last + 1;
      last = position;
      if (!isNext) break;
    }
    if (at === cursors.length) return start;
    if (last === END) break;
    start = cursors[0]!.atLeast(Math.max(start + 1, last - at));
  }
  return END;
}
