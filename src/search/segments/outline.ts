/*
 * An outline says which positions of a document belong to which section. Its first two regions are the title and the
 * text before any section, so section s of the document is region s + 2.
 */

import { parentsOf } from '../../model/index.js';
import type { ByteReader, ByteWriter } from './bytes.js';

export const TITLE_REGION = 0;
export const OPENING_REGION = 1;
export const FIRST_SECTION = 2;
/** This many positions lie unused after a region, so that no phrase runs from one into the next. */
export const REGION_GAP = 2;

export interface Region {
  /** Its first position, and the number of its words. */
  start: number;
  words: number;
  level: number;
  /** The number of words in its heading, and where the heading's name lies among them. */
  heading: number;
  nameStart: number;
  nameWords: number;
  /** The hash of its anchor, or 0. */
  anchor: number;
}

export function writeRegion(out: ByteWriter, { words, level, heading, nameStart, nameWords, anchor }: Region): void {
  for (const value of [words, level, heading, nameStart, nameWords]) out.varint(value);
  out.byte(anchor);
  out.byte(anchor >> 8);
}

export interface Outline {
  regions: Region[];
  /** For each region, the one whose heading it lies under. The title is above all. */
  parents: number[];
}

export function readOutline(reader: ByteReader): Outline {
  const regions: Region[] = [];
  for (let start = 0; reader.at < reader.end; ) {
    const words = reader.varint();
    regions.push({
      start,
      words,
      level: reader.varint(),
      heading: reader.varint(),
      nameStart: reader.varint(),
      nameWords: reader.varint(),
      anchor: reader.byte() | (reader.byte() << 8),
    });
    start += words + REGION_GAP;
  }
  return { regions, parents: parentsOf(regions) };
}
