import { compilePattern } from '../../policy/index.js';
import type { Settings } from '../../settings/index.js';
import type { ValueTable } from '../facets/value-table.js';
import { commonFolder, lastAtMost, type SegmentReader } from './segment-reader.js';

/** A segment's documents have the indexes from `base` on in the snapshot. */
export interface PlacedSegment {
  reader: SegmentReader;
  base: number;
  size: number;
}

/** Matching every URL against the patterns is slow, so each segment's factors are kept until the boosts change. */
const boosted = new WeakMap<SegmentReader, { key: string; factors: Float32Array }>();

function factorsOf(reader: SegmentReader, boosts: Settings['boosts'], key: string): Float32Array {
  if (!boosts.length) return reader.listingFactors;
  if (boosted.get(reader)?.key !== key) {
    const matchers = boosts.map(({ pattern }) => compilePattern(pattern));
    const urls = reader.urls.split('\n');
    const factors = reader.listingFactors.map(
      (own, at) => own * (boosts[matchers.findIndex((matches) => matches(urls[at]!))]?.factor ?? 1),
    );
    boosted.set(reader, { key, factors });
  }
  return boosted.get(reader)!.factors;
}

let made = 0;

/** The index as of one commit. Its documents, deleted ones too, are numbered through all segments from 0. */
export class Snapshot {
  /** No other snapshot in the thread has the same. */
  readonly serial = ++made;
  readonly segments: PlacedSegment[];
  readonly valueTable: ValueTable;
  readonly size: number;
  readonly liveCount: number;
  readonly live: Uint8Array;
  readonly numbers: Float64Array;
  readonly dates: Float64Array;
  readonly languages: string[];
  readonly rootFolder: string;
  readonly #bases: number[];
  #factors: { key: string; values: Float32Array } | undefined;
  #byTarget: { slots: Int32Array; targets: Float64Array } | undefined;

  constructor(readers: SegmentReader[], liveCount: number, valueTable: ValueTable) {
    let size = 0;
    this.segments = readers.map((reader) => ({
      reader,
      size: reader.live.length,
      base: (size += reader.live.length) - reader.live.length,
    }));
    this.#bases = this.segments.map(({ base }) => base);
    this.size = size;
    this.liveCount = liveCount;
    this.valueTable = valueTable;
    this.live = this.#joined(new Uint8Array(size), ({ live }) => live);
    this.numbers = this.#joined(new Float64Array(size), ({ numbers }) => numbers);
    this.dates = this.#joined(new Float64Array(size), ({ dates }) => dates);
    this.languages = [...new Set(readers.flatMap(({ languages }) => [...languages]))];
    this.rootFolder = readers.map(({ rootFolder }) => rootFolder).reduce(commonFolder, readers[0]?.rootFolder ?? '/');
  }

  segmentIndexOf(document: number): number {
    return lastAtMost(this.#bases, document);
  }

  segmentOf(document: number): PlacedSegment {
    return this.segments[this.segmentIndexOf(document)]!;
  }

  /** Divides a list of documents, which must be in order, among the segments. */
  bySegment(documents: Int32Array): Int32Array[] {
    return this.segments.map(({ base, size }) =>
      documents.subarray(lastAtMost(documents, base - 1) + 1, lastAtMost(documents, base + size - 1) + 1),
    );
  }

  /** What each document's score is multiplied by, whatever the query. */
  factors(boosts: Settings['boosts']): Float32Array {
    const key = JSON.stringify(boosts);
    if (this.#factors?.key !== key)
      this.#factors = {
        key,
        values: this.#joined(new Float32Array(this.size), (reader) => factorsOf(reader, boosts, key)),
      };
    return this.#factors.values;
  }

  /** The live document whose URL has this `pageHash`, or -1. */
  documentWith(target: number): number {
    const { slots, targets } = (this.#byTarget ??= this.#hashTargets());
    for (let slot = target | 0; ; slot++) {
      const document = slots[slot & (slots.length - 1)]! - 1;
      if (document < 0 || targets[document] === target) return document;
    }
  }

  #hashTargets(): { slots: Int32Array; targets: Float64Array } {
    const targets = this.#joined(new Float64Array(this.size), (reader) => reader.targets);
    const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * this.size + 1)));
    const mask = slots.length - 1;
    for (let document = 0; document < targets.length; document++) {
      if (!this.live[document]) continue;
      let slot = targets[document]! & mask;
      while (slots[slot] && targets[slots[slot]! - 1] !== targets[document]) slot = (slot + 1) & mask;
      slots[slot] ||= document + 1;
    }
    return { slots, targets };
  }

  #joined<T extends { set(values: ArrayLike<number>, at: number): void }>(
    all: T,
    of: (reader: SegmentReader) => ArrayLike<number>,
  ): T {
    for (const { reader, base } of this.segments) all.set(of(reader), base);
    return all;
  }
}
