import type { Slot } from '../query/concepts.js';
import { type Form, type Forms, formsOf, postingBytes } from '../query/forms.js';
import { linkWeight, WEIGHTS } from '../ranking/weights.js';
import type { Reading } from '../reader/reading.js';
import type { PlacedSegment } from '../reader/snapshot.js';
import { TARGET_BYTES } from '../segments/format.js';
import { anchorAt, pageAt } from '../segments/links.js';
import { Postings, unpackPostings } from '../segments/postings.js';
import { listMatches, type Matched } from './document-lists.js';

/** A second form of a word adds this share of its strength to that of the first. */
const FURTHER_FORM = 0.15;

/** A word that stands in more links than about 30,000 tells too little of their targets to be worth looking them all up. */
const MAX_LINK_BYTES = 200_000;
/** Seeking one document costs about as much as reading this many bytes of postings. */
const SEEK_BYTES = 80;

let unpacked = new Int32Array();

/** Like `unpackPostings`, for some documents of a segment. */
function unpackSome(postings: Postings, documents: Int32Array, base: number): number {
  let length = 0;
  for (let at = 0; at < documents.length; at++) {
    if (!postings.seek(documents[at]! - base)) continue;
    unpacked[length++] = postings.document;
    unpacked[length++] = (postings.count << 8) | postings.fields;
  }
  return length;
}

/** How strongly each document of a snapshot matches one slot. */
export class SlotMatches implements Matched {
  readonly slot: Slot;
  readonly forms: Forms[];
  readonly bytes: number;
  /** These two are empty until `score`. The common words of a sequence are never scored. */
  strengths: Float32Array = new Float32Array();
  documents: Int32Array = new Int32Array();
  isScored = false;
  /** Only some documents were looked at. */
  isPartial = false;
  /** Three numbers for each link to an anchor that has the slot in its text: the document, the anchor's hash, the weight. */
  readonly anchorLinks: number[] = [];
  readonly #reading: Reading;
  /** One more than the term that completes the slot best in each document. */
  #completions: Int32Array | undefined;

  /** A slot of a sequence has no links, since they have no positions. */
  constructor(slot: Slot, reading: Reading, withLinks: boolean) {
    this.slot = slot;
    this.#reading = reading;
    const all = formsOf(slot, reading.snapshot);
    let linkBytes = 0;
    reading.snapshot.segments.forEach(({ reader }, index) => {
      for (const { term } of all[index]!.links)
        linkBytes += reader.offsets[reader.positionsList(term) + 1]! - reader.offsets[reader.positionsList(term)]!;
    });
    this.forms =
      withLinks && linkBytes <= MAX_LINK_BYTES
        ? all
        : all.map(({ text, completions }) => ({ text, links: [], completions }));
    this.bytes = postingBytes(this.forms, reading.snapshot);
  }

  /** Names the lists that `score` needs. */
  needPostings(): void {
    const { snapshot, lists } = this.#reading;
    snapshot.segments.forEach(({ reader }, index) => {
      const { text, links, completions } = this.forms[index]!;
      for (const { term } of [...text, ...links]) lists.need(reader, term);
      for (const { term } of links) lists.need(reader, reader.positionsList(term));
      for (const { from, to } of completions) lists.need(reader, from, to);
    });
  }

  /** `ofFields` gives what each value of a posting's fields adds. If `within` is given, other documents may be left out. */
  score(ofFields: Float32Array, within?: Int32Array): void {
    const { snapshot, scratch } = this.#reading;
    const strengths = (this.strengths = scratch.zeros());
    let links: Float32Array | undefined;
    const shares = within && within.length * SEEK_BYTES < this.bytes ? snapshot.bySegment(within) : undefined;
    this.isPartial = shares !== undefined;
    snapshot.segments.forEach((segment, index) => {
      const forms = this.forms[index]!;
      if (unpacked.length < 2 * segment.size) unpacked = new Int32Array(4 * segment.size);
      for (const form of forms.text) this.#scoreForm(segment, form, ofFields, shares?.[index]);
      for (const range of forms.completions) this.#scoreCompletions(segment, range, ofFields);
      for (const form of forms.links) this.#countLinks(segment, form, (links ??= scratch.zeros()));
    });
    const list = scratch.integers();
    if (links)
      for (const linked of listMatches(links, snapshot.live, list))
        strengths[linked]! += WEIGHTS.linkText * linkWeight(links[linked]!);
    this.documents = listMatches(strengths, snapshot.live, list);
    this.isScored = true;
  }

  /** The term by which the slot is completed in the document, or -1. */
  completionIn(document: number): number {
    return this.#completions ? this.#completions[document]! - 1 : -1;
  }

  /** Names the lists that a `SlotCursor` needs to visit these documents of one segment. */
  needPositions(index: number, documents: Int32Array): void {
    const { snapshot, lists } = this.#reading;
    const { reader } = snapshot.segments[index]!;
    const terms = new Set(this.forms[index]!.text.map(({ term }) => term));
    const completions = this.#completions;
    if (completions)
      for (let at = 0; at < documents.length; at++)
        if (completions[documents[at]!]) terms.add(completions[documents[at]!]! - 1);
    for (const term of terms) {
      lists.need(reader, term);
      lists.need(reader, reader.positionsList(term));
    }
  }

  #scoreForm(
    { base, reader }: PlacedSegment,
    { term, weight, stemmer }: Form,
    ofFields: Float32Array,
    only?: Int32Array,
  ): void {
    const { strengths } = this;
    const { saturations, stemmers } = reader;
    const list = this.#reading.lists.reader(reader, term);
    const postings = unpacked;
    const length = only
      ? unpackSome(new Postings(list), only, base)
      : unpackPostings(list.bytes, list.at, list.end, postings);
    for (let at = 0; at < length; at += 2) {
      const document = postings[at]!;
      if (stemmer && stemmers[document] !== stemmer) continue;
      const count = postings[at + 1]! >> 8;
      const strength = weight * (count / (count + saturations[document]!) + ofFields[postings[at + 1]! & 0xff]!);
      const known = strengths[base + document]!;
      // This is the greater of the two and a share of the lesser, without a branch.
      strengths[base + document] =
        ((1 + FURTHER_FORM) * (strength + known) + (1 - FURTHER_FORM) * Math.abs(strength - known)) / 2;
    }
  }

  #scoreCompletions(
    { base, reader }: PlacedSegment,
    { from, to, weight }: Forms['completions'][number],
    ofFields: Float32Array,
  ): void {
    const { strengths } = this;
    const { saturations } = reader;
    const completions = (this.#completions ??= this.#reading.scratch.integers().fill(0));
    const postings = unpacked;
    this.#reading.lists.each(reader, from, to, (bytes, start, end, term) => {
      for (let at = 0, length = unpackPostings(bytes, start, end, postings); at < length; at += 2) {
        const document = postings[at]!;
        const count = postings[at + 1]! >> 8;
        const strength = weight * (count / (count + saturations[document]!) + ofFields[postings[at + 1]! & 0xff]!);
        if (strength <= strengths[base + document]!) continue;
        strengths[base + document] = strength;
        completions[base + document] = term + 1;
      }
    });
  }

  #countLinks({ reader }: PlacedSegment, { term, weight }: Form, links: Float32Array): void {
    const { snapshot, lists } = this.#reading;
    const { bytes, at: start } = lists.reader(reader, reader.positionsList(term));
    for (const postings = new Postings(lists.reader(reader, term)); postings.next(); ) {
      if (!reader.live[postings.document]) continue;
      for (let at = start + postings.positionsStart; at < start + postings.positionsEnd; at += TARGET_BYTES) {
        const target = snapshot.documentWith(pageAt(bytes, at));
        if (target < 0) continue;
        links[target]! += weight;
        const anchor = anchorAt(bytes, at);
        if (anchor) this.anchorLinks.push(target, anchor, weight);
      }
    }
  }
}
