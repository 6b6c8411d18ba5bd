/** Loops read and write up to this many bytes past the end of their data. */
const SLACK = 32;

/** Bytes that grow at their end. Memory is never freed, so a vector is kept and emptied instead. */
@unmanaged
export class Vector {
  start: usize = 0;
  length: i32 = 0;
  capacity: i32 = 0;

  /** Makes room for `bytes` more, and returns where they go. This may move the data. */
  reserve(bytes: i32): usize {
    if (this.length + bytes + SLACK > this.capacity) this.grow(bytes);
    return this.start + this.length;
  }

  /** Like `reserve`, and the vector then includes them. */
  extend(bytes: i32): usize {
    const place = this.reserve(bytes);
    this.length += bytes;
    return place;
  }

  push(value: i32): void {
    store<i32>(this.extend(4), value);
  }

  private grow(bytes: i32): void {
    this.capacity = max(this.length + bytes + SLACK, max(this.capacity * 2, 1 << 16));
    const larger = heap.alloc(this.capacity);
    memory.copy(larger, this.start, this.length);
    this.start = larger;
  }
}

export function newVector(): Vector {
  const vector = changetype<Vector>(heap.alloc(offsetof<Vector>()));
  vector.start = 0;
  vector.length = vector.capacity = 0;
  return vector;
}

/** Memory that has not been used is zero, and none is used twice. */
export function allocateZeros(bytes: i32): usize {
  return (heap.alloc(bytes + 64) + 63) & ~63;
}
