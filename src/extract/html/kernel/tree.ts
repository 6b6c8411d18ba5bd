// Stores the page's nodes and attributes in document order. `../tree.ts` reads the same memory, so it depends on the
// order of these fields.

import { Attribute, BRIEF_ATTRIBUTES, BRIEF_LENGTH, HEADING, NOTABLE, RAW, Tag, TEXT } from '../codes';
import { reallocate } from './arena';
import { OPEN_BRACKET } from './characters';
import { traitsOf } from './names';
import { startsWith, unitAt } from './page';

@unmanaged
export class Node {
  tag: i32 = 0;
  parent: i32 = 0;
  /** This is the first node after the node's descendants. */
  end: i32 = 0;
  /** These bound a text node's characters, or an element's attributes. */
  from: i32 = 0;
  to: i32 = 0;
  /** Counts the characters of a text node that are not white space. */
  letters: i32 = 0;
}

@unmanaged
export class AttributeSpan {
  id: i32 = 0;
  nameFrom: i32 = 0;
  nameTo: i32 = 0;
  from: i32 = 0;
  to: i32 = 0;
  /** Caches the value's link target once it has been resolved. */
  target: usize = 0;
}

@unmanaged
export class Tree {
  nodes: usize = 0;
  size: i32 = 0;
  attributes: usize = 0;
  attributeCount: i32 = 0;
  /** Lists the elements with the NOTABLE trait, and the `a` elements that have a `rel`. */
  notable: usize = 0;
  notableCount: i32 = 0;
  body: i32 = 0;
  /** Has a bit for the id of each attribute that occurs on the page. */
  attributesSeen: i32 = 0;
  tooDeep: i32 = 0;
  nodeCapacity: i32 = 0;
  attributeCapacity: i32 = 0;
}

const INITIAL_CAPACITY = 1 << 14;

export const tree = changetype<Tree>(memory.data(offsetof<Tree>()));

export function emptyTree(): void {
  memory.fill(changetype<usize>(tree), 0, offsetof<Tree>());
  growNodes();
  growAttributes();
}

function growNodes(): void {
  tree.nodeCapacity = max(tree.size * 2, INITIAL_CAPACITY);
  tree.nodes = reallocate(tree.nodes, tree.size * offsetof<Node>(), tree.nodeCapacity * offsetof<Node>());
  tree.notable = reallocate(tree.notable, tree.notableCount * 4, tree.nodeCapacity * 4);
}

function growAttributes(): void {
  tree.attributeCapacity = max(tree.attributeCount * 2, INITIAL_CAPACITY);
  const each = i32(offsetof<AttributeSpan>());
  tree.attributes = reallocate(tree.attributes, tree.attributeCount * each, tree.attributeCapacity * each);
}

export function nodeAt(index: i32): Node {
  return changetype<Node>(tree.nodes + index * offsetof<Node>());
}

export function attributeAt(index: i32): AttributeSpan {
  return changetype<AttributeSpan>(tree.attributes + index * offsetof<AttributeSpan>());
}

export function addNode(tag: i32, parent: i32, from: i32, to: i32, letters: i32): i32 {
  if (tree.size === tree.nodeCapacity) growNodes();
  const index = tree.size++;
  const node = nodeAt(index);
  node.tag = tag;
  node.parent = parent;
  node.end = index + 1;
  node.from = from;
  node.to = to;
  node.letters = letters;
  if (traitsOf(tag) & NOTABLE || (tag === Tag.a && findAttribute(node, Attribute.rel) >= 0))
    store<i32>(tree.notable + tree.notableCount++ * 4, index);
  return index;
}

export function addAttribute(id: i32, nameFrom: i32, nameTo: i32, from: i32, to: i32): void {
  if (tree.attributeCount === tree.attributeCapacity) growAttributes();
  tree.attributesSeen |= 1 << id;
  const attribute = attributeAt(tree.attributeCount++);
  attribute.id = id;
  attribute.nameFrom = nameFrom;
  attribute.nameTo = nameTo;
  attribute.from = from;
  attribute.to = to;
  attribute.target = 0;
}

/** Returns the index of an element's attribute, or -1. */
export function findAttribute(element: Node, id: i32): i32 {
  for (let index = element.from; index < element.to; index++) if (attributeAt(index).id === id) return index;
  return -1;
}

/** Finds an attribute as the host's `Tree.brief` does. `briefEnd` gives the end of the part that counts. */
export function findBrief(element: Node, id: i32): i32 {
  const index = findAttribute(element, id);
  return index - element.from < BRIEF_ATTRIBUTES ? index : -1;
}

export function briefEnd(attribute: i32): i32 {
  return min(attributeAt(attribute).to, attributeAt(attribute).from + BRIEF_LENGTH);
}

/** Tells whether the attribute is missing or has no value. */
export function isEmpty(attribute: i32): bool {
  return attribute < 0 || attributeAt(attribute).from === attributeAt(attribute).to;
}

/** Tells whether there is such an attribute, with this value in the source. */
export function isWritten(attribute: i32, value: string): bool {
  if (attribute < 0) return false;
  const from = attributeAt(attribute).from;
  return attributeAt(attribute).to - from === value.length && startsWith(value, from);
}

export function isHeading(index: i32): bool {
  return (traitsOf(nodeAt(index).tag) & HEADING) !== 0;
}

function isBlank(index: i32): bool {
  return nodeAt(index).tag === TEXT && !nodeAt(index).letters;
}

/** Both functions return a sibling, or 0. They pass over white space. */
export function nextSibling(index: i32): i32 {
  const end = nodeAt(nodeAt(index).parent).end;
  let sibling = nodeAt(index).end;
  while (sibling < end && isBlank(sibling)) sibling++;
  return sibling < end ? sibling : 0;
}

export function previousSibling(index: i32): i32 {
  const parent = nodeAt(index).parent;
  let sibling = index - 1;
  while (sibling > parent && isBlank(sibling)) sibling--;
  while (sibling > parent && nodeAt(sibling).parent !== parent) sibling = nodeAt(sibling).parent;
  return sibling > parent ? sibling : 0;
}

/** Tells whether a text node's `&` stands for itself, as in a script or a CDATA section. */
export function isLiteral(index: i32): bool {
  const node = nodeAt(index);
  const tag = nodeAt(node.parent).tag;
  if (traitsOf(tag) & RAW) return tag !== Tag.title && tag !== Tag.textarea;
  // Only the text of a CDATA section follows a bracket, because all other text follows a tag or a comment.
  return node.from > 0 && unitAt(node.from - 1) === OPEN_BRACKET;
}
