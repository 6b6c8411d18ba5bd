// Writes a list of rows as JSON, exactly as `JSON.stringify` would. Sections and edges are stored in that form.

import { BACKSLASH, CLOSE_BRACKET, COMMA, HYPHEN, OPEN_BRACKET, QUOTE, SPACE, unitOf, ZERO } from './characters';
import { TextBuffer } from './text-buffer';

const json = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
let lastRow = 0;

export function beginRows(): void {
  json.begin(1 << 12);
  json.put(OPEN_BRACKET);
}

export function openRow(): void {
  lastRow = json.length;
  json.put(OPEN_BRACKET);
}

export function closeRow(): void {
  closeList();
  json.put(COMMA);
}

export function dropLastRow(): void {
  json.length = lastRow;
}

export function finishRows(): TextBuffer {
  closeList();
  return json;
}

/** Every value is written with a comma after it. */
function closeList(): void {
  if (json.last() === COMMA) json.length--;
  json.put(CLOSE_BRACKET);
}

export function putNumber(number: i32): void {
  if (number < 0) json.put(HYPHEN);
  let rest = u32(abs(number));
  let digits = 1;
  for (let higher = rest / 10; higher; higher /= 10) digits++;
  const start = json.reserve(digits);
  json.length += digits;
  for (; digits--; rest /= 10) store<u16>(start + digits * 2, ZERO + (rest % 10));
  json.put(COMMA);
}

export function putNull(): void {
  json.write('null,');
}

/** The units must hold no lone surrogate. */
export function putString(units: usize, length: i32): void {
  json.put(QUOTE);
  for (let i = 0; i < length; i++) {
    const unit = i32(load<u16>(units + i * 2));
    if (unit < SPACE || unit === QUOTE || unit === BACKSLASH) putEscaped(unit);
    else json.put(unit);
  }
  json.write('",');
}

function putEscaped(unit: i32): void {
  json.put(BACKSLASH);
  if (unit >= SPACE) json.put(unit);
  else if (unit >= 8 && unit <= 13 && unit !== 11) json.put(unitOf('btn fr', unit - 8));
  else {
    json.write(unit < 16 ? 'u000' : 'u001');
    json.put(unitOf('0123456789abcdef', unit & 15));
  }
}
