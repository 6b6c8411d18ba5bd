import { TextBuffer } from './text-buffer';

/** Writes part of a buffer as UTF-8, at most three bytes for each unit, and returns where the bytes end. */
export function encode(buffer: TextBuffer, from: i32, to: i32, start: usize): usize {
  let place = start;
  let at = from;
  while (at < to) {
    const units = v128.load(buffer.addressOf(at));
    const later = v128.load(buffer.addressOf(at), 16);
    // Narrowing saturates, so without this the units from 0x8000 up would pass for ASCII.
    const maxByte = i16x8.splat(0xff);
    const bytes = i8x16.narrow_i16x8_u(i16x8.min_u(units, maxByte), i16x8.min_u(later, maxByte));
    v128.store(place, bytes);
    const ascii = min(ctz(i8x16.bitmask(bytes) | 0x10000), to - at);
    place += ascii;
    at += ascii;
    for (; ascii < 16 && at < to && buffer.at(at) > 0x7f; at++) {
      let point = buffer.at(at);
      if (point >> 11 === 0x1b) {
        const isPair = point < 0xdc00 && at + 1 < to && buffer.at(at + 1) >> 10 === 0x37;
        point = isPair ? 0x10000 + ((point & 0x3ff) << 10) + (buffer.at(++at) & 0x3ff) : 0xfffd;
      }
      const trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
      store<u8>(place++, (0xff80 >> trailing) | (point >> (trailing * 6)));
      for (let shift = (trailing - 1) * 6; shift >= 0; shift -= 6) store<u8>(place++, 0x80 | ((point >> shift) & 0x3f));
    }
  }
  return place;
}
