// Builds the tree as the HTML standard does, at constant cost for each tag. It differs where the standard moves or
// copies nodes: misnested formatting ends with its block, and stray content in a table stays where it is written.

import {
  BLOCK,
  CLOSES_P,
  FORMATTING,
  HEADING,
  HOLDS_HTML,
  IN_HEAD,
  LEAVES_FOREIGN,
  MAX_DEPTH,
  PREFORMATTED,
  RAW,
  SCOPE,
  SPECIAL,
  TABLE_PART,
  TAG_IDS,
  Tag,
  TEXT,
  VOID,
} from '../codes';
import { traitsOf } from './names';
import { addNode, nodeAt, tree } from './tree';

/** Each open element records the levels of its nearest ancestors of interest, so that no tag needs a walk of the stack. */
@unmanaged
class Open {
  node: i32 = 0;
  tag: i32 = 0;
  /** Holds the level of the nearest open ancestor with the same tag, or 0. */
  outer: i32 = 0;
  scope: i32 = 0;
  special: i32 = 0;
  /** Holds the level of the nearest element that stops a new list item from closing the previous item. */
  itemScope: i32 = 0;
  heading: i32 = 0;
  /** The element's children are SVG or MathML. */
  foreign: bool = false;
  preformatted: bool = false;
  /** The element's end tag came while a block inside it was open, so it closes with that block. */
  ended: bool = false;
}

const OPEN_SIZE = 32;
const STACK = memory.data((MAX_DEPTH + 4) * OPEN_SIZE);
/** Holds the level of the innermost open element of each tag, or 0. Level 0 is the html element. */
const LEVELS = memory.data(TAG_IDS * 4);

let depth = 0;
/** The last thing read was a block's start or end, after which white space means nothing. */
let atBlockEdge = false;

export function beginTree(): void {
  memory.fill(LEVELS, 0, TAG_IDS * 4);
  depth = 0;
  addNode(Tag.html, 0, 0, 0, 0);
  push(Tag.head, 0, 0);
}

export function finishTree(): void {
  if (!tree.body) startBody();
  closeFrom(1);
  nodeAt(0).end = tree.size;
}

export function inForeign(): bool {
  return top().foreign;
}

export function addText(from: i32, to: i32, letters: i32): void {
  if (!letters && atBlockEdge && !top().preformatted) return;
  atBlockEdge = false;
  if (!tree.body && !levelOf(Tag.template) && !(traitsOf(top().tag) & RAW)) {
    if (!letters) return;
    if (!levelOf(Tag.noscript)) startBody();
  }
  addNode(TEXT, top().node, from, to, letters);
}

/** `from` and `to` bound the element's attributes. Returns whether raw text follows. */
export function startTag(tag: i32, from: i32, to: i32, selfClosing: bool): bool {
  const traits = traitsOf(tag);
  if (inForeign()) {
    if (!(traits & LEAVES_FOREIGN)) {
      insert(tag, from, to, selfClosing);
      return false;
    }
    while (inForeign()) pop();
  }
  if (tag === Tag.html || tag === Tag.body || tag === Tag.head) {
    startRoot(tag, from, to);
    return false;
  }
  if (!tree.body && !(traits & IN_HEAD) && !levelOf(Tag.template) && !levelOf(Tag.noscript)) startBody();
  if (traits & TABLE_PART) {
    if (!makeRoomInTable(tag)) return false;
  } else if (traits & CLOSES_P) {
    if (tag === Tag.form && levelOf(tag)) return false;
    makeRoomForBlock(tag, traits);
  } else if (tag === Tag.a || tag === Tag.button || tag === Tag.option) endTag(tag);
  else if (tag === Tag.input || tag === Tag.textarea) endTag(Tag.select);

  if (traits & RAW) push(tag, from, to);
  else insert(tag, from, to, (traits & VOID) !== 0 || (selfClosing && (tag === Tag.svg || tag === Tag.math)));
  return (traits & RAW) !== 0;
}

export function endTag(tag: i32): void {
  const open = top();
  if (tag === open.tag && depth > 1) {
    closeFrom(depth);
    return;
  }
  if (tag === Tag.html || tag === Tag.body || tag === Tag.head) {
    if (tag !== Tag.head && !tree.body && depth === 1) startBody();
    return;
  }
  const traits = traitsOf(tag);
  const level = traits & HEADING ? open.heading : levelOf(tag);
  if (tag === Tag.br) startTag(tag, 0, 0, false);
  else if (tag === Tag.p && !paragraphIsOpen()) {
    if (!tree.body) return;
    startTag(tag, 0, 0, false);
    if (top().tag === tag) pop();
  } else if (!level) return;
  else if (tag === Tag.template) closeFrom(level);
  else if (traits & TABLE_PART || tag === Tag.table) {
    if (level >= levelOf(Tag.table) && level > levelOf(Tag.template)) closeFrom(level);
  } else if (level < open.scope) return;
  else if (tag === Tag.li && level < max(levelOf(Tag.ul), levelOf(Tag.ol))) return;
  else if (tag === Tag.form || (traits & FORMATTING && level < open.special)) openAt(level).ended = true;
  else if (traits & SPECIAL || level > open.special) closeFrom(level);
}

function startRoot(tag: i32, from: i32, to: i32): void {
  if (tag === Tag.head || levelOf(Tag.template)) return;
  if (tag === Tag.body && !tree.body) startBody();
  const root = nodeAt(tag === Tag.body ? tree.body : 0);
  if (root.from !== root.to) return;
  root.from = from;
  root.to = to;
}

function startBody(): void {
  closeFrom(1);
  push(Tag.body, 0, 0);
  tree.body = top().node;
}

function paragraphIsOpen(): bool {
  const level = levelOf(Tag.p);
  return level > top().scope && level > levelOf(Tag.button);
}

function makeRoomForBlock(tag: i32, traits: i32): void {
  if (tag === Tag.li || tag === Tag.dd || tag === Tag.dt) {
    const open = openAt(top().itemScope).tag;
    if (tag === Tag.li ? open === tag : open === Tag.dd || open === Tag.dt) closeFrom(top().itemScope);
  } else if (tag === Tag.table && openAt(top().scope).tag === tag) closeFrom(top().scope);
  if (paragraphIsOpen()) closeFrom(levelOf(Tag.p));
  if (traits & traitsOf(top().tag) & HEADING) pop();
}

/** Closes and opens the elements that a table part implies. Returns false outside a table, where the tag is ignored. */
function makeRoomInTable(tag: i32): bool {
  const table = levelOf(Tag.table);
  if (table <= levelOf(Tag.template)) return false;
  const isCell = tag === Tag.td || tag === Tag.th;
  const section = max(levelOf(Tag.tbody), max(levelOf(Tag.thead), levelOf(Tag.tfoot)));
  if (isCell && levelOf(Tag.tr) > table) closeFrom(levelOf(Tag.tr) + 1);
  else if (isCell || tag === Tag.tr) {
    closeFrom(max(section, table) + 1);
    if (section < table) insert(Tag.tbody, 0, 0, false);
    if (isCell) insert(Tag.tr, 0, 0, false);
  } else if (tag !== Tag.col || top().tag !== Tag.colgroup) closeFrom(table + 1);
  return true;
}

function insert(tag: i32, from: i32, to: i32, empty: bool): void {
  if (!empty && depth < MAX_DEPTH) push(tag, from, to);
  else {
    addNode(tag, top().node, from, to, 0);
    atBlockEdge = false;
    if (!empty) tree.tooDeep = 1;
  }
}

function push(tag: i32, from: i32, to: i32): void {
  const parent = top();
  const level = ++depth;
  const open = openAt(level);
  const traits = traitsOf(tag);
  open.node = addNode(tag, parent.node, from, to, 0);
  open.tag = tag;
  open.outer = levelOf(tag);
  open.scope = traits & SCOPE ? level : parent.scope;
  open.special = traits & SPECIAL ? level : parent.special;
  open.itemScope =
    traits & SPECIAL && tag !== Tag.div && tag !== Tag.p && tag !== Tag.address ? level : parent.itemScope;
  open.heading = traits & HEADING ? level : parent.heading;
  open.foreign = parent.foreign ? !(traits & HOLDS_HTML) : tag === Tag.svg || tag === Tag.math;
  open.preformatted = parent.preformatted || (traits & PREFORMATTED) !== 0;
  open.ended = false;
  atBlockEdge = (traits & BLOCK) !== 0;
  store<i32>(tag * 4, level, LEVELS);
}

function pop(): void {
  const open = top();
  nodeAt(open.node).end = tree.size;
  atBlockEdge = (traitsOf(open.tag) & BLOCK) !== 0;
  store<i32>(open.tag * 4, open.outer, LEVELS);
  depth--;
}

function closeFrom(level: i32): void {
  while (depth >= level || top().ended) pop();
}

function levelOf(tag: i32): i32 {
  return load<i32>(tag * 4, LEVELS);
}

function openAt(level: i32): Open {
  return changetype<Open>(STACK + level * OPEN_SIZE);
}

function top(): Open {
  return openAt(depth);
}
