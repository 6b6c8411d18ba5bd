import type { Concept, Pattern, Slot } from '../query/concepts.js';
import { WEIGHTS } from '../ranking/weights.js';
import type { Lists } from '../reader/lists.js';
import type { Reading } from '../reader/reading.js';
import type { Scratch } from '../reader/scratch.js';
import type { Snapshot } from '../reader/snapshot.js';
import { HEADING_WORDS, IN_URL, IS_ENTRY, MAX_NAME_WORDS, TITLE_SHIFT } from '../segments/format.js';
import { END } from '../segments/postings.js';
import { nextSequence, SlotCursor } from './cursors.js';
import { intersection, keepWhere, listMatches, type Matched } from './document-lists.js';
import { SlotMatches } from './slots.js';

export interface MatchedConcept extends Concept, Matched {
  /** The number of live documents that match. It is an estimate if only some were looked at. */
  frequency: number;
  /** The matches of each pattern's slots. */
  slots: SlotMatches[][];
}

/** A sequence is counted only this far in a document, since each further match adds little. */
const MAX_COUNTED = 6;
/** A document takes about this many bytes in the postings of a word and its other forms. */
const POSTING_BYTES = 4;
/** Among more candidates than this, a sequence is counted only where its words are far commoner than in the others. */
const MAX_ALL_COUNTED = 10_000;

/** What a word gains in the title, a heading or the URL. A name counts for more the more of it the query can cover. */
function strengthsOfFields(queryWords: number): Float32Array {
  const fit = (words: number): number =>
    words && WEIGHTS.longName + (1 - WEIGHTS.longName) * Math.min(1, queryWords / words) * (1 - words / 50);
  const strengths = new Float32Array(256);
  for (let fields = 1; fields < 256; fields++) {
    const heading = (fields & IS_ENTRY ? WEIGHTS.entry : WEIGHTS.heading) * fit(fields & HEADING_WORDS);
    const title = WEIGHTS.title * fit((fields >> TITLE_SHIFT) & MAX_NAME_WORDS);
    // A page's first heading usually repeats its title, and then says nothing more.
    strengths[fields] = Math.max(title, heading) + 0.3 * Math.min(title, heading) + (fields & IN_URL ? WEIGHTS.url : 0);
  }
  return strengths;
}

/** The slots of a pattern that say which documents to look at: the rarest, and one whose completions must be found. */
function leading(slots: SlotMatches[]): SlotMatches[] {
  const rarest = slots.reduce((a, b) => (b.bytes < a.bytes ? b : a));
  return slots.filter((one) => one === rarest || one.slot.isPrefix);
}

/** Finds what matches the concepts of one search, in every document. */
export class Matcher implements Reading {
  readonly snapshot: Snapshot;
  readonly lists: Lists;
  readonly scratch: Scratch;
  readonly #ofFields: Float32Array;
  readonly #slots = new Map<string, SlotMatches>();

  constructor({ snapshot, lists, scratch }: Reading, queryWords: number) {
    this.scratch = scratch;
    this.snapshot = snapshot;
    this.lists = lists;
    this.#ofFields = strengthsOfFields(queryWords);
  }

  /**
   * If every word is needed, common words are looked for only in the pages that have the rarest. Should no page have
   * them all, the result is of no use, and nothing is returned.
   */
  async matchAllNeeded(concepts: Concept[]): Promise<MatchedConcept[] | undefined> {
    const isNeeded = ({ role }: Concept): boolean => role === 'word' || role === 'phrase';
    const bytesOf = (concept: Concept): number =>
      this.#slotsOf(concept)
        .flatMap(leading)
        .reduce((sum, { bytes }) => sum + bytes, 0);
    const order = concepts
      .map((concept) => ({ concept, bytes: bytesOf(concept) }))
      .sort((a, b) => Number(isNeeded(b.concept)) - Number(isNeeded(a.concept)) || a.bytes - b.bytes);
    for (const slot of concepts.flatMap((concept) => this.#slotsOf(concept).flatMap(leading))) slot.needPostings();
    const matched = new Map<Concept, MatchedConcept>();
    const list = this.scratch.integers();
    let within: Int32Array | undefined;
    for (const { concept } of order) {
      const found = await this.#matchOne(concept, within);
      matched.set(concept, found);
      if (!isNeeded(concept)) continue;
      within = within ? keepWhere(within, found.strengths, true, list) : found.documents;
      if (!within.length) return;
    }
    return concepts.map((concept) => matched.get(concept)!);
  }

  async match(concepts: Concept[]): Promise<MatchedConcept[]> {
    // What `matchAllNeeded` has left unfinished cannot be used.
    for (const [key, slot] of this.#slots) if (slot.isPartial) this.#slots.delete(key);
    await this.score(concepts.flatMap((concept) => this.#slotsOf(concept).flatMap(leading)));
    const matched: MatchedConcept[] = [];
    for (const concept of concepts) matched.push(await this.#matchOne(concept));
    return matched;
  }

  async matchSlots(slots: Slot[]): Promise<Matched[]> {
    const matches = slots.map((slot) => this.#slot(slot, false));
    await this.score(matches);
    return matches;
  }

  async score(slots: SlotMatches[], within?: Int32Array): Promise<void> {
    const unscored = new Set(slots.filter(({ isScored }) => !isScored));
    for (const slot of unscored) slot.needPostings();
    await this.lists.fetch();
    for (const slot of unscored) slot.score(this.#ofFields, within);
  }

  /** Calls `visit` with a cursor for each slot, and the documents, of each segment that has some of `documents`. */
  async withCursors(
    slots: SlotMatches[],
    documents: Int32Array,
    visit: (cursors: SlotCursor[], documents: Int32Array, segment: number) => void,
  ): Promise<void> {
    const { segments } = this.snapshot;
    const shares = this.snapshot.bySegment(documents);
    shares.forEach((share, index) => {
      if (share.length) for (const slot of slots) slot.needPositions(index, share);
    });
    await this.lists.fetch();
    shares.forEach((share, index) => {
      if (share.length)
        visit(
          slots.map((slot) => new SlotCursor(this.lists, slot, segments[index]!, index)),
          share,
          index,
        );
    });
  }

  async #matchOne(concept: Concept, within?: Int32Array): Promise<MatchedConcept> {
    const slots = this.#slotsOf(concept);
    const scored = slots.flatMap(leading);
    await this.score(scored, within);
    const { strengths, documents } = await this.#strongest(concept.patterns, slots);
    const estimate = Math.max(
      0,
      ...scored.filter(({ isPartial }) => isPartial).map(({ bytes }) => bytes / POSTING_BYTES),
    );
    const { text, patterns, role, words } = concept;
    return {
      text,
      patterns,
      role,
      words,
      strengths,
      documents,
      slots,
      frequency: Math.min(this.snapshot.liveCount, Math.max(documents.length, estimate)),
    };
  }

  #slotsOf({ patterns }: Concept): SlotMatches[][] {
    return patterns.map(({ slots }) => slots.map((slot) => this.#slot(slot, slots.length === 1)));
  }

  #slot(slot: Slot, withLinks: boolean): SlotMatches {
    const key = `${[slot.isExact, slot.isPrefix, slot.isUninflected, withLinks]} ${slot.term}`;
    let matches = this.#slots.get(key);
    if (!matches) {
      matches = new SlotMatches(slot, this, withLinks);
      this.#slots.set(key, matches);
    }
    return matches;
  }

  async #strongest(patterns: Pattern[], slots: SlotMatches[][]): Promise<Matched> {
    if (patterns.length === 1 && slots[0]!.length === 1) return slots[0]![0]!;
    const strongest = this.scratch.zeros();
    const list = this.scratch.integers();
    for (const [at, pattern] of patterns.entries()) {
      if (pattern.slots.length > 1) {
        await this.#addSequence(
          pattern,
          slots[at]!,
          keepWhere(intersection(leading(slots[at]!), list), strongest, false),
          strongest,
        );
        continue;
      }
      const { strengths, documents } = slots[at]![0]!;
      for (let next = 0; next < documents.length; next++) {
        const document = documents[next]!;
        strongest[document] = Math.max(strongest[document]!, pattern.weight * strengths[document]!);
      }
    }
    return { strengths: strongest, documents: listMatches(strongest, this.snapshot.live, list) };
  }

  /** Gives the sequence's strength to those of the candidates that have it. */
  async #addSequence(
    { weight, mayShareWord }: Pattern,
    slots: SlotMatches[],
    candidates: Int32Array,
    strongest: Float32Array,
  ): Promise<void> {
    const ofFields = this.#ofFields;

    let visited = 0;
    let counts = 0;
    await this.withCursors(slots, candidates, (cursors, documents, index) => {
      const { base, reader } = this.snapshot.segments[index]!;
      for (let at = 0; at < documents.length; at++) {
        const document = documents[at]!;
        let found = 0;
        while (found < cursors.length && cursors[found]!.seek(document)) found++;
        let position = found < cursors.length ? END : nextSequence(cursors, 0, mayShareWord);
        if (position === END) continue;
        let ofForms = 1;
        let most = END;
        let named = Number.POSITIVE_INFINITY;
        for (let slot = 0; slot < cursors.length; slot++) {
          const cursor = cursors[slot]!;
          ofForms = Math.min(ofForms, cursor.weight);
          most = Math.min(most, cursor.count);
          named = Math.min(named, ofFields[cursor.fields]!);
        }
        counts += most;
        const limit = candidates.length <= MAX_ALL_COUNTED || most * ++visited >= 2 * counts ? MAX_COUNTED : 1;
        let count = 1;
        while (count < limit && (position = nextSequence(cursors, position + 1, mayShareWord)) < END) count++;
        strongest[document] = weight * ofForms * (count / (count + reader.saturations[document - base]!) + named);
      }
    });
  }
}
