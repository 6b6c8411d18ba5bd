// Finds where the page's links lead. The host parses each URL once, and a site's repeated links come from the cache.

import { MAX_LINK_CHARACTERS, MAX_SHARED_LENGTH } from '../codes';
import { allocate } from './arena';
import {
  AMPERSAND,
  BACKSLASH,
  BACKTICK,
  between,
  CLOSE,
  DELETE,
  DOT,
  equal,
  GREATER,
  HASH,
  LESS,
  OPEN,
  PIPE,
  SLASH,
  SPACE,
} from './characters';
import { fragmentOf, resolve, resolveAlone } from './host';
import { eightAt, find, startsWith, unitAt } from './page';
import { cacheInsert, cacheLookup } from './span-cache';
import { markdown } from './text-buffer';
import { attributeAt, tree } from './tree';

/** The URL follows in memory as Markdown writes it, and then as it is if that differs. */
@unmanaged
export class Target {
  /** The id is the target's index in the host's `Targets`. */
  id: i32 = 0;
  isWeb: i32 = 0;
  /** A link list names the target by this. */
  hash: i32 = 0;
  /** It is 0 for a URL that is not worth a link. */
  length: i32 = 0;
  /** It is 0 if Markdown escapes nothing. */
  plainLength: i32 = 0;
}

/** Holds the ids of the base URL's folder and those above it, and is empty if the page's links cannot be cached. */
const FOLDERS = memory.data(MAX_SHARED_LENGTH * 4);
let folders = 0;
let ownTarget: usize = 0;
let written = 0;
/** Has a byte for each attribute, which is set once the Markdown has its link. */
let inMarkdown: usize = 0;

export function forgetBase(): void {
  folders = written = 0;
  ownTarget = 0;
  inMarkdown = allocate(tree.attributeCount);
  memory.fill(inMarkdown, 0, tree.attributeCount);
}

export function isInMarkdown(attribute: i32): bool {
  return load<bool>(inMarkdown + attribute);
}

export function addFolder(id: i32): void {
  store<i32>(folders++ * 4, id, FOLDERS);
}

export function targetOf(index: i32): Target {
  const attribute = attributeAt(index);
  if (attribute.target) return changetype<Target>(attribute.target);
  let target: usize;
  if (unitAt(attribute.from) === HASH) {
    if (!ownTarget) ownTarget = resolve(index);
    target = ownTarget;
  } else {
    target = sharedTarget(attribute.from, attribute.to);
    if (!target) target = resolve(index);
  }
  attribute.target = target;
  return changetype<Target>(target);
}

/** Targets are cached across pages under the folder that they are relative to. Returns 0 if this link cannot be cached. */
function sharedTarget(start: i32, end: i32): usize {
  let from = start;
  while (from + 3 < end && unitAt(from) === DOT && unitAt(from + 1) === DOT && unitAt(from + 2) === SLASH) from += 3;
  const to = find(HASH, from, end);
  const up = (from - start) / 3;
  const isRooted = !up && (unitAt(from) === SLASH || startsWith('https://', from) || startsWith('http://', from));
  // A path cannot climb above the root.
  const level = isRooted ? folders - 1 : min(up, folders - 1);
  if (level < 0 || to === from || to - from > MAX_SHARED_LENGTH) return 0;
  // After "../", a slash or a colon is only part of a path.
  const scope = load<i32>(level * 4, FOLDERS) * 2 + (up ? 1 : 0);
  const known = cacheLookup(scope, from, to);
  if (known) return known;
  const target = resolveAlone(start, to);
  if (!target) return 0;
  const bytes =
    i32(offsetof<Target>()) + (changetype<Target>(target).length + changetype<Target>(target).plainLength) * 2;
  const place = cacheInsert(scope, from, to, bytes);
  if (place) memory.copy(place, target, bytes);
  return target;
}

/** Tells whether the URL in an attribute is worth a link, which a `javascript:` or `data:` URL is not. */
export function isDestination(attribute: i32): bool {
  return written < MAX_LINK_CHARACTERS && targetOf(attribute).length > 0;
}

export function writeDestination(attribute: i32): void {
  const start = markdown.length;
  const target = targetOf(attribute);
  markdown.copy(changetype<usize>(target) + offsetof<Target>(), target.length);
  if (!copyFragment(attributeAt(attribute).from, attributeAt(attribute).to)) {
    const fragment = fragmentOf(attribute);
    markdown.copy(fragment.units, fragment.length);
  }
  written += markdown.length - start;
  store<bool>(inMarkdown + attribute, true);
}

/** Copies the fragment straight from the source. Returns false and writes nothing if the host must escape it. */
function copyFragment(from: i32, to: i32): bool {
  let at = from;
  for (let count = 8; count === 8 && at < to; at += count) {
    const units = eightAt(at);
    count = ctz(i16x8.bitmask(v128.or(equal(units, HASH), equal(units, AMPERSAND))) | 256);
  }
  if (at >= to) return true;
  const start = markdown.reserve((to - at) * 2);
  let place = start;
  while (at < to) {
    // Eight units are copied at once, and those before the first that Markdown could misread are kept.
    const units = eightAt(at);
    const count = min(ctz(unsafeUnits(units) | 256), to - at);
    v128.store(place, units);
    place += count * 2;
    at += count;
    if (count === 8 || at === to) continue;
    const unit = unitAt(at++);
    if (unit !== OPEN && unit !== CLOSE) return false;
    store<u16>(place, BACKSLASH);
    store<u16>(place, unit, 2);
    place += 4;
  }
  markdown.length += i32((place - start) >> 1);
  return true;
}

function unsafeUnits(units: v128): i32 {
  const brackets = v128.or(between(units, OPEN, CLOSE), v128.or(equal(units, LESS), equal(units, GREATER)));
  const marks = v128.or(
    v128.or(equal(units, AMPERSAND), equal(units, BACKSLASH)),
    v128.or(equal(units, PIPE), equal(units, BACKTICK)),
  );
  return i16x8.bitmask(v128.or(v128.or(brackets, marks), v128.not(between(units, SPACE + 1, DELETE - 1))));
}
