/*
 * The index is a series of segments. Each is a complete inverted index of some documents, and is never changed.
 *
 * A segment is a head, which readers keep in memory, and lists of bytes, which they fetch as needed. With T terms, list t
 * holds the postings of term t, list T + t its positions, and list 2T + d the outline of document d. The lists are stored
 * in blocks, and no list is split between two.
 */

import { compress, decompress } from '../../model/index.js';
import { ByteReader, ByteWriter } from './bytes.js';

/** What ranking and filters need to know of a document. */
export interface DocumentFacts {
  /** Numbers this version of the document. Entries rise through a segment, and from each segment to the next. */
  entry: number;
  number: number;
  url: string;
  /** The hash by which links refer to it. */
  target: number;
  words: number;
  /** The percentage of its text that is links to other pages. */
  linkShare: number;
  /** When it was published, in milliseconds. */
  date: number | null;
  /** Its values for filters and facets, each as FIELD=VALUE. */
  values: string[];
}

export interface SegmentHead {
  /** The sorted terms, each followed by a line feed. */
  terms: string;
  /** Where each list starts in the run of all lists, and where the last one ends. */
  offsets: Uint32Array;
  documents: DocumentFacts[];
}

export interface Segment extends SegmentHead {
  lists: Uint8Array;
}

/** Joins the postings, the positions and the outlines. Each comes with the offsets at which its lists end. */
export function assemble(
  terms: string,
  documents: DocumentFacts[],
  parts: [bytes: Uint8Array, ends: ArrayLike<number>][],
): Segment {
  const offsets = new Uint32Array(parts.reduce((sum, [, ends]) => sum + ends.length, 1));
  const lists = new Uint8Array(parts.reduce((sum, [bytes]) => sum + bytes.length, 0));
  let list = 0;
  let start = 0;
  for (const [bytes, ends] of parts) {
    for (let at = 0; at < ends.length; at++) offsets[++list] = start + ends[at]!;
    lists.set(bytes, start);
    start += bytes.length;
  }
  return { terms, offsets, documents, lists };
}

export const termCount = ({ offsets, documents }: SegmentHead): number => (offsets.length - 1 - documents.length) / 2;

/**
 * Small blocks spare a reader what it does not need, and four of them fit in one of SQLite's pages. A small segment is
 * soon merged, so there few rows matter more.
 */
const blockSize = (bytes: number): number => (bytes > 2 ** 21 ? 4000 : 2 ** 16);

/** The first list of each block, and then the number of lists. Readers work this out again, so it is part of the format. */
export function blockStarts(offsets: Uint32Array): number[] {
  const size = blockSize(offsets.at(-1)!);
  const starts = [0];
  for (let list = 1, start = 0; list < offsets.length - 1; list++) {
    if (offsets[list + 1]! - start <= size) continue;
    starts.push(list);
    start = offsets[list]!;
  }
  starts.push(offsets.length - 1);
  return starts;
}

type StoredFacts = [number, number, string, number, number, number, number | null, number[]];

/** A head is the number of lists and their lengths as varints, and then a line of JSON and the terms in UTF-8, all compressed. */
export function encodeHead({ terms, offsets, documents }: SegmentHead): Uint8Array {
  const lengths = new ByteWriter(2 * offsets.length);
  lengths.varint(offsets.length - 1);
  for (let list = 1; list < offsets.length; list++) lengths.varint(offsets[list]! - offsets[list - 1]!);
  const ids = new Map<string, number>();
  const idOf = (value: string): number => ids.get(value) ?? ids.set(value, ids.size).size - 1;
  const rows = documents.map(
    ({ entry, number, url, target, words, linkShare, date, values }): StoredFacts => [
      entry,
      number,
      url,
      target,
      words,
      linkShare,
      date,
      values.map(idOf),
    ],
  );
  return compress(
    Buffer.concat([lengths.written(), Buffer.from(`${JSON.stringify([[...ids.keys()], rows])}\n`), Buffer.from(terms)]),
  );
}

export function decodeHead(stored: Uint8Array): SegmentHead {
  const bytes = decompress(stored);
  const reader = new ByteReader(bytes);
  const offsets = new Uint32Array(reader.varint() + 1);
  for (let list = 1; list < offsets.length; list++) offsets[list] = offsets[list - 1]! + reader.varint();
  const lineEnd = bytes.indexOf('\n', reader.at);
  const [values, rows] = JSON.parse(bytes.toString('utf8', reader.at, lineEnd)) as [string[], StoredFacts[]];
  const documents = rows.map(([entry, number, url, target, words, linkShare, date, ids]) => ({
    entry,
    number,
    url,
    target,
    words,
    linkShare,
    date,
    values: ids.map((id) => values[id]!),
  }));
  return { terms: bytes.toString('utf8', lineEnd + 1), offsets, documents };
}
