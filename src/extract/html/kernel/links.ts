// Finds the page's links, and chooses those that a crawl may follow.

import { ALTERNATE, Attribute, BRIEF_LENGTH, CANONICAL, IN_SEQUENCE, NOT_FOLLOWED, Tag } from '../codes';
import { allocate } from './arena';
import { HASH } from './characters';
import { targetOf } from './destinations';
import { relationsIn } from './host';
import { unitAt } from './page';
import { cacheLookup, cacheNumber, Scope } from './span-cache';
import { attributeAt, findAttribute, isEmpty, Node, nodeAt, tree } from './tree';

const NONE = -1;
/** The page's canonical links disagree, or do not lead to the web. */
const UNUSABLE = -2;

/** The element and the target's id of each link to follow come after this in memory. */
@unmanaged
class Followed {
  count: i32 = 0;
  tooMany: i32 = 0;
  /** It is a target's id, or negative. */
  canonical: i32 = 0;
}

/** Holds each link's element and the index of its URL's attribute, which is -1 for a mere anchor. */
export let pairs: usize = 0;
export let pairCount = 0;

function addPair(element: i32, href: i32): void {
  store<i32>(pairs + pairCount * 8, element);
  store<i32>(pairs + pairCount++ * 8, href, 4);
}

function relationsOf(element: Node): i32 {
  const rel = findAttribute(element, Attribute.rel);
  if (rel < 0) return 0;
  const from = attributeAt(rel).from;
  const to = attributeAt(rel).to;
  if (to - from > BRIEF_LENGTH) return relationsIn(rel);
  const known = cacheLookup(Scope.rel, from, to);
  return known ? load<i32>(known) : cacheNumber(Scope.rel, from, to, relationsIn(rel));
}

function addCanonical(followed: Followed, href: i32): void {
  const target = targetOf(href);
  const agrees = followed.canonical === NONE || followed.canonical === target.id;
  followed.canonical = agrees && target.isWeb ? target.id : UNUSABLE;
}

/** Of the `link` elements, only those to a translation or to the next or previous page lead to something to read. */
function leadsToPage(link: Node, relations: i32): bool {
  if (relations & IN_SEQUENCE) return true;
  return (relations & ALTERNATE) !== 0 && !isEmpty(findAttribute(link, Attribute.hreflang));
}

/** Each target is followed once. `knownTargets` counts those that the host has numbered so far. */
export function findLinks(knownTargets: i32, maxLinks: i32): Followed {
  pairs = allocate(tree.size * 8);
  pairCount = 0;
  // This is a set of target ids, and each attribute adds one id at most.
  const setBytes = ((knownTargets + tree.attributeCount) >> 3) + 1;
  const listed = allocate(setBytes);
  memory.fill(listed, 0, setBytes);
  const followed = changetype<Followed>(allocate(offsetof<Followed>() + min(tree.size, maxLinks) * 8));
  followed.count = followed.tooMany = 0;
  followed.canonical = NONE;

  for (let index = 0; index < tree.size; index++) {
    const node = nodeAt(index);
    const tag = node.tag;
    if (tag === Tag.template && findAttribute(node, Attribute.shadowrootmode) < 0) index = node.end - 1;
    const isFrame = tag === Tag.iframe || tag === Tag.frame;
    if (tag !== Tag.a && tag !== Tag.link && tag !== Tag.area && !isFrame) continue;
    const href = findAttribute(node, isFrame ? Attribute.src : Attribute.href);
    if (isEmpty(href) || unitAt(attributeAt(href).from) === HASH) {
      if (tag === Tag.a) addPair(index, isEmpty(href) || !targetOf(href).isWeb ? -1 : href);
      continue;
    }
    const relations = relationsOf(node);
    if (tag === Tag.link) {
      // A canonical link in the body may have been written by a visitor, so search engines ignore it.
      if (index < tree.body && relations & CANONICAL) addCanonical(followed, href);
      if (!leadsToPage(node, relations)) continue;
    }
    const target = targetOf(href);
    addPair(index, target.isWeb ? href : -1);
    const byte = listed + (target.id >> 3);
    const bit = 1 << (target.id & 7);
    if (!target.isWeb || load<u8>(byte) & bit || relations & NOT_FOLLOWED) continue;
    followed.tooMany = i32(followed.count === maxLinks);
    if (followed.tooMany) break;
    store<u8>(byte, load<u8>(byte) | bit);
    const entry = changetype<usize>(followed) + offsetof<Followed>() + followed.count++ * 8;
    store<i32>(entry, index);
    store<i32>(entry, target.id, 4);
  }
  return followed;
}
