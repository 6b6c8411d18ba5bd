import { allocate, reallocate } from './arena';
import { allowLength } from './host';

@unmanaged
export class TextBuffer {
  start: usize = 0;
  length: i32 = 0;
  capacity: i32 = 0;

  begin(capacity: i32): void {
    this.start = allocate(usize(capacity) * 2);
    this.length = 0;
    this.capacity = capacity;
  }

  /** Makes room for `count` more units, which the caller may then write itself. Returns where they go. */
  @inline
  reserve(count: i32): usize {
    if (count > this.capacity - this.length) this.grow(count);
    return this.addressOf(this.length);
  }

  private grow(count: i32): void {
    if (this === text || this === markdown) allowLength(f64(this.length) + f64(count));
    this.capacity = (this.length + count) * 2;
    this.start = reallocate(this.start, usize(this.length) * 2, usize(this.capacity) * 2);
  }

  addressOf(index: i32): usize {
    return this.start + (usize(index) << 1);
  }

  /** Returns 0 for an index outside the string. */
  at(index: i32): i32 {
    return u32(index) < u32(this.length) ? load<u16>(this.addressOf(index)) : 0;
  }

  last(): i32 {
    return this.at(this.length - 1);
  }

  @inline
  put(unit: i32): void {
    store<u16>(this.reserve(1), unit);
    this.length++;
  }

  repeat(unit: i32, count: i32): void {
    for (let i = 0; i < count; i++) this.put(unit);
  }

  write(literal: string): void {
    this.copy(changetype<usize>(literal), literal.length);
  }

  copy(units: usize, count: i32): void {
    const place = this.reserve(count);
    // For runs this short, a loop is quicker than the engine's own copy.
    for (let i = 0; i < count * 2; i += 16) v128.store(place + i, v128.load(units + i));
    this.length += count;
  }

  insert(index: i32, unit: i32, count: i32): void {
    this.reserve(count);
    memory.copy(this.addressOf(index + count), this.addressOf(index), usize(this.length - index) * 2);
    for (let i = 0; i < count; i++) store<u16>(this.addressOf(index + i), unit);
    this.length += count;
  }
}

export const text = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
export const markdown = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
