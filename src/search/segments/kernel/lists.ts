// What inverting and merging share: varints, and the form in which both hand a segment to the host.

import { newVector, Vector } from './vector';

/** The host reads these five vectors in this order. */
@unmanaged
export class Lists {
  /** The terms in UTF-16, each with a line feed after it. */
  dictionary: Vector = newVector();
  postings: Vector = newVector();
  positions: Vector = newVector();
  postingEnds: Vector = newVector();
  positionEnds: Vector = newVector();

  clear(): void {
    this.dictionary.length = this.postings.length = this.positions.length = 0;
    this.postingEnds.length = this.positionEnds.length = 0;
  }

  /** Names the term whose postings and positions have just been written. */
  endTerm(text: usize, bytes: i32): void {
    const copy = this.dictionary.extend(bytes + 2);
    copyForward(copy, text, bytes);
    store<u16>(copy + bytes, 10);
    this.postingEnds.push(this.postings.length);
    this.positionEnds.push(this.positions.length);
  }
}

/** For a few bytes this is much faster than `memory.copy`. It may write up to 15 more, for which vectors have room. */
export function copyForward(to: usize, from: usize, bytes: i32): void {
  for (let at = 0; at < bytes; at += 16) v128.store(to + at, v128.load(from + at));
}

/** Returns the address after it. */
export function writeVarint(start: usize, value: i32): usize {
  let place = start;
  let rest = value;
  for (; rest > 0x7f; rest >>>= 7) store<u8>(place++, rest | 0x80);
  store<u8>(place, rest);
  return place + 1;
}

/** The address after the varint that `readVarint` has just read. */
export let varintEnd: usize = 0;

export function readVarint(start: usize): i32 {
  let at = start;
  let byte = i32(load<u8>(at++));
  let value = byte & 0x7f;
  for (let shift = 7; byte > 0x7f; shift += 7) {
    byte = load<u8>(at++);
    value |= (byte & 0x7f) << shift;
  }
  varintEnd = at;
  return value;
}
