// Decodes character references. The host is asked only for the rarer ones.

import { allocate } from './arena';
import { AMPERSAND, GREATER, HASH, isDigit, LESS, QUOTE, SEMICOLON, SPACE, ZERO } from './characters';
import { decoded, decodedValue, Text } from './host';
import { addressOf, find, startsWith, unitAt } from './page';
import { attributeAt, isLiteral, nodeAt } from './tree';

/** Each function here returns the same instance, so a result lasts only until the next call. */
@unmanaged
export class Run {
  units: usize = 0;
  length: i32 = 0;
}

const run = changetype<Run>(memory.data(offsetof<Run>()));

function runOf(units: usize, length: i32): Run {
  run.units = units;
  run.length = length;
  return run;
}

function runOfText(text: Text): Run {
  return runOf(text.units, text.length);
}

/** Returns the unit for the reference that goes on at `from`, or 0 if it is not a common one. */
function commonReference(from: i32): i32 {
  if (unitAt(from) === HASH) {
    let unit = 0;
    let at = from + 1;
    for (; at < from + 6 && isDigit(unitAt(at)); at++) unit = unit * 10 + unitAt(at) - ZERO;
    // The standard replaces control characters and surrogates.
    const isPlain = (unit >= SPACE && unit < 0x7f) || (unit >= 0xa0 && unit < 0xd800);
    return isPlain && unitAt(at) === SEMICOLON ? unit : 0;
  }
  if (startsWith('nbsp;', from)) return 0xa0;
  if (startsWith('lt;', from)) return LESS;
  if (startsWith('gt;', from)) return GREATER;
  if (startsWith('quot;', from)) return QUOTE;
  return startsWith('amp;', from) ? AMPERSAND : 0;
}

/** Decodes a part of the source as text. */
export function decode(from: i32, to: i32): Run {
  if (find(AMPERSAND, from, to) === to) return runOf(addressOf(from), to - from);
  const start = allocate((to - from) * 2);
  let place = start;
  for (let at = from; at < to; at++, place += 2) {
    let unit = unitAt(at);
    if (unit === AMPERSAND) {
      unit = commonReference(at + 1);
      if (unit) at = find(SEMICOLON, at, to);
      if (!unit || at === to) return runOfText(decoded(from, to));
    }
    store<u16>(place, unit);
  }
  return runOf(start, i32((place - start) >> 1));
}

/** Returns a text node's characters. */
export function dataOf(index: i32): Run {
  const node = nodeAt(index);
  return isLiteral(index) ? runOf(addressOf(node.from), node.to - node.from) : decode(node.from, node.to);
}

export function attributeValue(index: i32): Run {
  const from = attributeAt(index).from;
  const to = attributeAt(index).to;
  return find(AMPERSAND, from, to) === to ? runOf(addressOf(from), to - from) : runOfText(decodedValue(index));
}
