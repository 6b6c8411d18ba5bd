/** Returns a copy with room for at least `length` bytes. */
function grown(bytes: Uint8Array, length: number): Uint8Array<ArrayBuffer> {
  const larger = new Uint8Array(Math.max(length, bytes.length * 2));
  larger.set(bytes);
  return larger;
}

/** Numbers are written as varints: seven bits to a byte, lowest first, with the top bit set on all but the last. */
export class ByteWriter {
  bytes: Uint8Array<ArrayBuffer>;
  length = 0;

  constructor(capacity = 1 << 12) {
    this.bytes = new Uint8Array(capacity);
  }

  byte(value: number): void {
    if (this.length === this.bytes.length) this.bytes = grown(this.bytes, this.length + 1);
    this.bytes[this.length++] = value;
  }

  /** The value must be below 2^31. */
  varint(value: number): void {
    if (this.length + 5 > this.bytes.length) this.bytes = grown(this.bytes, this.length + 5);
    const { bytes } = this;
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) bytes[this.length++] = rest | 0x80;
    bytes[this.length++] = rest;
  }

  copy(source: Uint8Array, from: number, to: number): void {
    if (this.length + to - from > this.bytes.length) this.bytes = grown(this.bytes, this.length + to - from);
    const { bytes } = this;
    // For a short run, a loop costs less than making a view.
    if (to - from > 64) bytes.set(source.subarray(from, to), this.length);
    else for (let at = from, place = this.length; at < to; at++) bytes[place++] = source[at]!;
    this.length += to - from;
  }

  written(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }
}

/** Reads a range of bytes. */
export class ByteReader {
  bytes: Uint8Array;
  at: number;
  end: number;

  constructor(bytes: Uint8Array, at = 0, end = bytes.length) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  byte(): number {
    return this.bytes[this.at++]!;
  }

  varint(): number {
    const { bytes } = this;
    let byte = bytes[this.at++]!;
    let value = byte & 0x7f;
    for (let shift = 7; byte > 0x7f; shift += 7) {
      byte = bytes[this.at++]!;
      value |= (byte & 0x7f) << shift;
    }
    return value;
  }
}
