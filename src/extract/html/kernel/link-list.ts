// Writes the page's link list, whose layout `model/link-list.ts` describes.

import { Attribute, BLOCK, NOT_CONTENT, Tag, TEXT } from '../codes';
import { allocate } from './arena';
import { AMPERSAND, between, equal, HASH, NEWLINE, SPACE, TAB } from './characters';
import { isInMarkdown, Target, targetOf } from './destinations';
import { pairCount, pairs } from './links';
import { traitsOf } from './names';
import { addressOf, find, unitAt } from './page';
import { decode } from './references';
import { TextBuffer } from './text-buffer';
import { attributeAt, findAttribute, nodeAt, tree } from './tree';
import { encode } from './utf8';

const HEADER = 4;
const MAX_TEXT = 200;
const MAX_FRAGMENT = 1000;
/** A link's text lies within so many nodes, which bounds the cost of links that hold each other. */
const MAX_NODES = 100;
const MAX_UNITS = 1 << 23;
/** A set gives up after this many slots, so that keys made to collide cost only a repeated line. */
const MAX_PROBES = 16;
const NO_BREAK_SPACE = 0xa0;
const MULTIPLIER: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

const lines = changetype<TextBuffer>(memory.data(offsetof<TextBuffer>()));
/** This is a set of the page's anchors and of the links that are listed. */
let slots: usize = 0;
let slotBits = 0;
let anchors: usize = 0;
let anchorCount = 0;

/** Returns whether the set had the key. */
function has(key: u64, add: bool): bool {
  const first = slots + usize((key * MULTIPLIER) >> (64 - slotBits)) * 8;
  for (let slot = first; slot < first + MAX_PROBES * 8; slot += 8) {
    if (load<u64>(slot) === key) return true;
    if (load<u64>(slot)) continue;
    if (add) store<u64>(slot, key);
    break;
  }
  return false;
}

function hashOfAnchor(units: usize, count: i32): i32 {
  let hash = 0;
  for (let at = 0; at < count; at++) hash = (hash ^ load<u16>(units + at * 2)) * 0x01000193;
  return hash;
}

function keyOfAnchor(hash: i32): u64 {
  return u64(u32(hash)) | (u64(1) << 32);
}

function addAnchor(attribute: i32): void {
  const name = decode(attributeAt(attribute).from, attributeAt(attribute).to);
  const hash = hashOfAnchor(name.units, name.length);
  if (!has(keyOfAnchor(hash), true)) store<i32>(anchors + anchorCount++ * 4, hash);
}

/** Adds text to the field that begins at `start`, with its white space collapsed. */
function addUnits(units: usize, count: i32, start: i32, most: i32): void {
  const first = lines.addressOf(start);
  const offset = lines.addressOf(lines.length) - first;
  const begin = lines.reserve(min(count, most)) - offset;
  let place = begin + offset;
  const full = begin + most * 2;
  for (let at = units, end = units + count * 2; at < end && place < full; ) {
    // Eight units are copied at once, and those before the first blank are kept.
    const eight = v128.load(at);
    const blanks = i16x8.bitmask(v128.or(between(eight, 0, SPACE), equal(eight, NO_BREAK_SPACE)));
    const bytes = min(usize(ctz(blanks | 256)) * 2, min(end - at, full - place));
    v128.store(place, eight);
    at += bytes;
    place += bytes;
    if (bytes === 16 || at === end || place === full) continue;
    store<u16>(place, SPACE);
    if (place > begin && load<u16>(place - 2) !== SPACE) place += 2;
    at += 2;
  }
  lines.length = start + i32((place - begin) >> 1);
}

function addSource(from: i32, to: i32, start: i32, most: i32): void {
  const text = decode(from, min(to, from + 20 * most));
  addUnits(text.units, text.length, start, most);
}

function addValue(attribute: i32, start: i32): void {
  if (attribute >= 0) addSource(attributeAt(attribute).from, attributeAt(attribute).to, start, MAX_TEXT);
}

function endField(start: i32): void {
  if (lines.length > start && lines.last() === SPACE) lines.length--;
  lines.put(TAB);
}

/** A link without text is named by its image. */
function addText(element: i32): void {
  const start = lines.length;
  let image = element;
  for (let index = element + 1, end = min(nodeAt(element).end, index + MAX_NODES); index < end; index++) {
    const node = nodeAt(index);
    const traits = traitsOf(node.tag);
    if (node.tag === TEXT) addSource(node.from, node.to, start, MAX_TEXT);
    else if (node.tag === Tag.img) image = index;
    else if (traits & NOT_CONTENT) index = node.end - 1;
    else if (traits & BLOCK || node.tag === Tag.br) addUnits(changetype<usize>(' '), 1, start, MAX_TEXT);
  }
  if (lines.length === start) addValue(findAttribute(nodeAt(image), Attribute.alt), start);
  endField(start);
}

/** Skips a `#` that belongs to a character reference. */
function fragmentStart(from: i32, to: i32): i32 {
  let at = find(HASH, from, to);
  while (at < to && at > from && unitAt(at - 1) === AMPERSAND) at = find(HASH, at + 1, to);
  return min(at + 1, to);
}

function hashOfLine(start: i32, target: i32): u64 {
  store<u64>(lines.reserve(4), 0);
  let hash = u64(target + 1) * MULTIPLIER;
  for (let at = start; at < lines.length; at += 4) {
    hash = (hash ^ load<u64>(lines.addressOf(at))) * MULTIPLIER;
    hash ^= hash >> 32;
  }
  return hash;
}

function addUrl(target: Target): void {
  const escaped = changetype<usize>(target) + offsetof<Target>();
  if (target.plainLength) lines.copy(escaped + target.length * 2, target.plainLength);
  else lines.copy(escaped, target.length);
  lines.put(NEWLINE);
}

function findAnchors(): void {
  // The anchors' attributes are listed first, and then replaced by the distinct hashes.
  anchors = allocate((tree.attributeCount + pairCount + 1) * 4);
  let named = 0;
  for (let index = 0; index < tree.attributeCount; index++) {
    store<i32>(anchors + named * 4, index);
    named += i32(attributeAt(index).id === Attribute.id);
  }
  for (let pair = pairs; pair < pairs + pairCount * 8; pair += 8) {
    const name = findAttribute(nodeAt(load<i32>(pair)), Attribute.name);
    if (name >= 0) store<i32>(anchors + named++ * 4, name);
  }
  anchorCount = 0;
  slotBits = 34 - clz(named + pairCount + 1);
  slots = allocate((8 << slotBits) + MAX_PROBES * 8);
  memory.fill(slots, 0, (8 << slotBits) + MAX_PROBES * 8);
  for (let index = 0; index < named; index++) addAnchor(load<i32>(anchors + index * 4));
}

/** `own` is the id of the page's own target. Returns the address of the list's size in bytes, which the list follows. */
export function listLinks(own: i32): usize {
  findAnchors();
  lines.begin(pairCount * 128 + 1024);
  const entries = allocate(pairCount * 8);
  let listed = 0;
  let around = 0;
  let linkedLength = 0;
  for (let inContent = 0; inContent < 2; inContent++) {
    around = listed;
    for (let pair = pairs; pair < pairs + pairCount * 8 && lines.length < MAX_UNITS; pair += 8) {
      const href = load<i32>(pair, 4);
      if (href < 0 || i32(isInMarkdown(href)) !== inContent) continue;
      const to = attributeAt(href).to;
      const from = fragmentStart(attributeAt(href).from, to);
      // A link within the page matters only if it leads nowhere.
      const isInner = from === attributeAt(href).from + 1 && unitAt(from - 1) === HASH;
      if (isInner && (from === to || has(keyOfAnchor(hashOfAnchor(addressOf(from), to - from)), false))) continue;
      const target = targetOf(href);
      if (!target.length) continue;
      const start = lines.length;
      addText(load<i32>(pair));
      if (inContent && target.id !== own) linkedLength += lines.length - start - 1;
      let field = lines.length;
      addValue(findAttribute(nodeAt(load<i32>(pair)), Attribute.rel), field);
      endField(field);
      field = lines.length;
      addSource(from, to, field, MAX_FRAGMENT);
      endField(field);
      if (has(hashOfLine(start, target.id * 2 + inContent), true)) {
        lines.length = start;
        continue;
      }
      addUrl(target);
      store<i32>(entries + listed * 8, target.hash);
      store<i32>(entries + listed++ * 8, lines.length, 4);
    }
  }

  const linesAt = (HEADER + 2 * listed + anchorCount) * 4;
  const result = allocate(4 + linesAt + lines.length * 3);
  const list = result + 4;
  store<i32>(list, listed);
  store<i32>(list, around, 4);
  store<i32>(list, anchorCount, 8);
  store<i32>(list, linkedLength, 12);
  memory.copy(list + (HEADER + 2 * listed) * 4, anchors, anchorCount * 4);
  let place = list + linesAt;
  for (let link = 0, from = 0; link < listed; link++) {
    const to = load<i32>(entries + link * 8, 4);
    place = encode(lines, from, to, place);
    store<i32>(list + link * 8, load<i32>(entries + link * 8), HEADER * 4);
    store<i32>(list + link * 8, i32(place - list - linesAt), HEADER * 4 + 4);
    from = to;
  }
  store<i32>(result, i32(place - list));
  return result;
}
