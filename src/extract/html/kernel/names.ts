// A trie finds the ids of the known tag and attribute names a character at a time, ignoring case.

import { TAG_IDS } from '../codes';
import { isLetter } from './characters';
import { Text } from './host';

/** The trie has a start state for each kind of name. State 0 matches nothing. */
export const TAG_START = 1;
export const ATTRIBUTE_START = 2;

const MAX_STATES = 1024;
const STEPS = memory.data(MAX_STATES * 128 * 2);
const IDS = memory.data(MAX_STATES);
const TRAITS = memory.data(TAG_IDS * 4);
let states = ATTRIBUTE_START;

export function step(state: i32, unit: i32): i32 {
  return load<u16>((state * 128 + min(unit, 127)) * 2, STEPS);
}

/** Returns 0 for an unknown name. */
export function idOf(state: i32): i32 {
  return load<u8>(state, IDS);
}

export function traitsOf(tag: i32): i32 {
  return load<i32>(tag * 4, TRAITS);
}

export function registerTag(name: Text, tag: i32, traits: i32): void {
  register(TAG_START, name, tag);
  store<i32>(tag * 4, traits, TRAITS);
}

export function registerAttribute(name: Text, id: i32): void {
  register(ATTRIBUTE_START, name, id);
}

function register(start: i32, name: Text, id: i32): void {
  let state = start;
  for (let i = 0; i < name.length; i++) {
    const unit = i32(load<u16>(name.units + i * 2));
    let next = step(state, unit);
    if (!next) next = ++states;
    if (next === MAX_STATES) unreachable();
    store<u16>((state * 128 + unit) * 2, next, STEPS);
    if (isLetter(unit)) store<u16>((state * 128 + unit - 32) * 2, next, STEPS);
    state = next;
  }
  store<u8>(state, id, IDS);
}
