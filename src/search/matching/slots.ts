import type { Slot } from '../query/concepts.js';
import { type Form, type Forms, formsOf } from '../query/forms.js';
import { linkWeight, WEIGHTS } from '../ranking/weights.js';
import type { Lists } from '../reader/lists.js';
import type { Reading } from '../reader/reading.js';
import type { Scratch } from '../reader/scratch.js';
import type { PlacedSegment, Snapshot } from '../reader/snapshot.js';
import { TARGET_BYTES } from '../segments/format.js';
import { anchorAt, pageAt } from '../segments/links.js';
import { Postings } from '../segments/postings.js';
import { listMatches, type Matched } from './document-lists.js';

/** A second form of a word adds this share of its strength to that of the first. */
const FURTHER_FORM = 0.15;

/** How strongly each document of a snapshot matches one slot. */
export class SlotMatches implements Matched {
  readonly forms: Forms[];
  readonly strengths: Float32Array;
  documents: Int32Array;
  /** Three numbers for each link to an anchor that has the slot in its text: the document, the anchor's hash, the weight. */
  readonly anchorLinks: number[] = [];
  readonly #snapshot: Snapshot;
  readonly #lists: Lists;
  readonly #scratch: Scratch;
  /** One more than the term that completes the slot best in each document. */
  readonly #completions: Int32Array | undefined;
  readonly #postings = new Postings(new Uint8Array());

  /** Names the lists that `score` needs. A slot of a sequence has no links, since they have no positions. */
  constructor(slot: Slot, { snapshot, lists, scratch }: Reading, withLinks: boolean) {
    this.#scratch = scratch;
    this.documents = scratch.integers();
    this.#snapshot = snapshot;
    this.#lists = lists;
    this.forms = formsOf(slot, snapshot).map((forms) => (withLinks ? forms : { ...forms, links: [] }));
    this.strengths = scratch.zeros();
    this.#completions = slot.isPrefix ? scratch.integers().fill(0) : undefined;
    snapshot.segments.forEach(({ reader }, index) => {
      const { text, links, completions } = this.forms[index]!;
      for (const { term } of [...text, ...links]) lists.need(reader, term);
      for (const { term } of links) lists.need(reader, reader.positionsList(term));
      for (const { from, to } of completions) lists.need(reader, from, to);
    });
  }

  /** `ofFields` gives what each value of a posting's fields adds. */
  score(ofFields: Float32Array): void {
    let links: Float32Array | undefined;
    this.#snapshot.segments.forEach((segment, index) => {
      const forms = this.forms[index]!;
      for (const form of forms.text) this.#scoreForm(segment, form, ofFields);
      for (const range of forms.completions) this.#scoreCompletions(segment, range, ofFields);
      for (const form of forms.links) this.#countLinks(segment, form, (links ??= this.#scratch.zeros()));
    });
    const { strengths } = this;
    const { live } = this.#snapshot;
    if (links)
      for (const linked of listMatches(links, live, this.documents))
        strengths[linked]! += WEIGHTS.linkText * linkWeight(links[linked]!);
    this.documents = listMatches(strengths, live, this.documents);
  }

  /** The term by which the slot is completed in the document, or -1. */
  completionIn(document: number): number {
    return this.#completions ? this.#completions[document]! - 1 : -1;
  }

  /** Names the lists that a `SlotCursor` needs to visit these documents of one segment. */
  needPositions(index: number, documents: Int32Array): void {
    const { reader } = this.#snapshot.segments[index]!;
    const terms = new Set(this.forms[index]!.text.map(({ term }) => term));
    if (this.#completions)
      for (let at = 0; at < documents.length; at++)
        if (this.#completions[documents[at]!]) terms.add(this.completionIn(documents[at]!));
    for (const term of terms) if (term >= 0) this.#lists.need(reader, reader.positionsList(term));
  }

  #open({ reader }: PlacedSegment, term: number): Postings {
    const { bytes, at, end } = this.#lists.reader(reader, term);
    this.#postings.open(bytes, at, end);
    return this.#postings;
  }

  #scoreForm(segment: PlacedSegment, { term, weight, stemmer }: Form, ofFields: Float32Array): void {
    const { strengths } = this;
    const { base, reader } = segment;
    const { saturations, stemmers } = reader;
    const postings = this.#open(segment, term);
    while (postings.next()) {
      const { document, count } = postings;
      if (stemmer && stemmers[document] !== stemmer) continue;
      const strength = weight * (count / (count + saturations[document]!) + ofFields[postings.fields]!);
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
    const completions = this.#completions!;
    const postings = this.#postings;
    this.#lists.each(reader, from, to, (bytes, start, end, term) => {
      postings.open(bytes, start, end);
      while (postings.next()) {
        const { document, count } = postings;
        const strength = weight * (count / (count + saturations[document]!) + ofFields[postings.fields]!);
        if (strength <= strengths[base + document]!) continue;
        strengths[base + document] = strength;
        completions[base + document] = term + 1;
      }
    });
  }

  #countLinks(segment: PlacedSegment, { term, weight }: Form, links: Float32Array): void {
    const { reader } = segment;
    const { bytes, at: start } = this.#lists.reader(reader, reader.positionsList(term));
    const postings = this.#open(segment, term);
    while (postings.next()) {
      if (!reader.live[postings.document]) continue;
      for (let at = start + postings.positionsStart; at < start + postings.positionsEnd; at += TARGET_BYTES) {
        const target = this.#snapshot.documentWith(pageAt(bytes, at));
        if (target < 0) continue;
        links[target]! += weight;
        const anchor = anchorAt(bytes, at);
        if (anchor) this.anchorLinks.push(target, anchor, weight);
      }
    }
  }
}
