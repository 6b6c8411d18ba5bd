export const TAB = 9;
export const NEWLINE = 10;
export const SPACE = 32;
export const BANG = 33;
export const QUOTE = 34;
export const HASH = 35;
export const DOLLAR = 36;
export const AMPERSAND = 38;
export const APOSTROPHE = 39;
export const OPEN = 40;
export const CLOSE = 41;
export const ASTERISK = 42;
export const COMMA = 44;
export const HYPHEN = 45;
export const DOT = 46;
export const SLASH = 47;
export const ZERO = 48;
export const COLON = 58;
export const SEMICOLON = 59;
export const LESS = 60;
export const EQUALS = 61;
export const GREATER = 62;
export const QUESTION = 63;
export const OPEN_BRACKET = 91;
export const BACKSLASH = 92;
export const CLOSE_BRACKET = 93;
export const UNDERSCORE = 95;
export const BACKTICK = 96;
export const PIPE = 124;
export const DELETE = 127;

export function isDigit(unit: i32): bool {
  return u32(unit - ZERO) < 10;
}

export function isLetter(unit: i32): bool {
  return u32((unit | 32) - 97) < 26;
}

export function isWordy(unit: i32): bool {
  return isDigit(unit) || isLetter(unit);
}

/** Tells whether JavaScript's `trim` would remove the unit. */
export function isWhiteSpace(unit: i32): bool {
  if (unit < 0xa0) return unit === SPACE || u32(unit - TAB) < 5;
  return u32(unit - 0x2000) < 11 || isAmong(unit, '\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff');
}

export function isAmong(unit: i32, characters: string): bool {
  for (let i = 0; i < characters.length; i++) if (unitOf(characters, i) === unit) return true;
  return false;
}

export function unitOf(literal: string, index: i32): i32 {
  return load<u16>(changetype<usize>(literal) + index * 2);
}

// These functions test eight code units at once, and set the lanes that pass.

export function equal(units: v128, unit: i32): v128 {
  return i16x8.eq(units, i16x8.splat(i16(unit)));
}

export function between(units: v128, first: i32, last: i32): v128 {
  return i16x8.le_u(i16x8.sub(units, i16x8.splat(i16(first))), i16x8.splat(i16(last - first)));
}
