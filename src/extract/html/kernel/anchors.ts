// Finds the names by which a URL's fragment can refer to an element. A name is the index of an attribute, or NO_ANCHOR.

import { Attribute, Tag, TEXT } from '../codes';
import { HASH } from './characters';
import { attributeValue } from './references';
import { findAttribute, isEmpty, nodeAt, tree } from './tree';

export const NO_ANCHOR = -1;
/** An anchor lies within this many nodes of the text that it marks. */
const MAX_DISTANCE = 16;
const MAX_LENGTH = 300;

function nameOf(index: i32): i32 {
  const node = nodeAt(index);
  if (node.tag === TEXT) return NO_ANCHOR;
  let name = findAttribute(node, Attribute.id);
  if (isEmpty(name) && node.tag === Tag.a) name = findAttribute(node, Attribute.name);
  return isEmpty(name) || attributeValue(name).length > MAX_LENGTH ? NO_ANCHOR : name;
}

/** Returns the first name on the element or on a descendant before `end`. */
function anchorWithin(element: i32, end: i32): i32 {
  for (let index = element; index < min(end, element + MAX_DISTANCE); index++) {
    const name = nameOf(index);
    if (name !== NO_ANCHOR) return name;
  }
  return NO_ANCHOR;
}

/** Looks back as far as the previous text. A container that the element opens is preferred to an empty anchor. */
function anchorBefore(element: i32, containers: bool): i32 {
  let empty = NO_ANCHOR;
  for (let index = element - 1; index > max(tree.body, element - MAX_DISTANCE) && !nodeAt(index).letters; index--) {
    if (nodeAt(index).end <= element) {
      if (empty === NO_ANCHOR) empty = nameOf(index);
    } else if (containers && nameOf(index) !== NO_ANCHOR) return nameOf(index);
  }
  return empty;
}

/** Only the descendants before `end` count. */
export function anchorOfEntry(element: i32, end: i32): i32 {
  const name = anchorWithin(element, end);
  return name === NO_ANCHOR ? anchorBefore(element, false) : name;
}

/** Some generators put the anchor in an empty link after the heading. */
function permalinkAfter(heading: i32): i32 {
  const next = nodeAt(heading).end;
  if (next >= nodeAt(nodeAt(heading).parent).end || nodeAt(next).tag !== Tag.a) return NO_ANCHOR;
  const href = findAttribute(nodeAt(next), Attribute.href);
  return !isEmpty(href) && load<u16>(attributeValue(href).units) === HASH ? nameOf(next) : NO_ANCHOR;
}

/** Returns the anchor that the site's own links most likely use for a heading. */
export function anchorOfHeading(heading: i32): i32 {
  let name = nameOf(heading);
  if (name === NO_ANCHOR && nodeAt(heading + 1).tag === Tag.a) name = nameOf(heading + 1);
  if (name === NO_ANCHOR) name = anchorBefore(heading, true);
  if (name === NO_ANCHOR) name = anchorWithin(heading, nodeAt(heading).end);
  return name === NO_ANCHOR ? permalinkAfter(heading) : name;
}
