import { Attribute, CODE, HINTED_BY_NAME, IN_SECTION, PREFORMATTED, Tag, TEXT } from '../codes';
import { allocate } from './arena';
import { SPACE } from './characters';
import { hintsOfElement, hintsOfToken } from './host';
import { traitsOf } from './names';
import { unitAt } from './page';
import { cacheLookup, cacheNumber, Scope } from './span-cache';
import { attributeAt, findAttribute, isWritten, Node, nodeAt, tree } from './tree';

const MAX_NAME = 500;
const HINTING = (1 << Attribute.role) | (1 << Attribute.itemprop) | (1 << Attribute.hidden) | (1 << Attribute.style);

/**
 * `unwanted` has a byte for each node. The result has three numbers for each node and for the end of the page: the
 * hints, the letters before that point, and how many of those letters are in links. The count of hinted nodes and their
 * list follow.
 */
export function collectStats(unwanted: usize): usize {
  const size = tree.size;
  const numbers = allocate((size + 1) * 16);
  const hinted = numbers + (size + 1) * 12;
  let count = 0;
  let letters = 0;
  let linked = 0;
  let unwantedEnd = tree.body + 1;
  let linkEnd = 0;
  let codeEnd = 0;
  let sectionEnd = 0;

  for (let index = 0; index <= size; index++) {
    const own = numbers + index * 12;
    store<i32>(own, 0);
    store<i32>(own, letters, 4);
    store<i32>(own, linked, 8);
    if (index < unwantedEnd || index === size) continue;
    const node = nodeAt(index);
    const tag = node.tag;
    if (tag === TEXT) {
      letters += node.letters;
      if (index < linkEnd) linked += node.letters;
    } else if (load<u8>(unwanted + index)) unwantedEnd = node.end;
    else {
      if (tag === Tag.a && node.end > linkEnd && findAttribute(node, Attribute.href) >= 0) linkEnd = node.end;
      // In code, a class such as "comment" or "meta" belongs to the highlighter.
      if (index < codeEnd) continue;
      const hints = hintsOf(index, node);
      if (hints) {
        store<i32>(own, index < sectionEnd ? hints | IN_SECTION : hints);
        store<i32>(hinted + ++count * 4, index);
      }
      if (traitsOf(tag) & (CODE | PREFORMATTED)) codeEnd = node.end;
      else if (node.end > sectionEnd && isSection(tag)) sectionEnd = node.end;
    }
  }
  store<i32>(hinted, count);
  return numbers;
}

function isSection(tag: i32): bool {
  return tag === Tag.article || tag === Tag.section || tag === Tag.li || tag === Tag.blockquote;
}

/** Most elements have only a class or an id, whose hints are cached, so the host is not called for them. */
function hintsOf(index: i32, element: Node): i32 {
  let ofClass = 0;
  let ofId = 0;
  let seen = 0;
  for (let attribute = element.from; attribute < element.to; attribute++) {
    const id = attributeAt(attribute).id;
    if (id === Attribute.class_) ofClass = hintsOfName(attribute);
    else if (id === Attribute.id && idNamesRole(element, attribute)) ofId = hintsOfName(attribute);
    seen |= 1 << id;
  }
  const needsHost = ofId || seen & HINTING || traitsOf(element.tag) & HINTED_BY_NAME;
  return needsHost ? hintsOfElement(index, ofClass, ofId) : ofClass;
}

/** The id of any other element is only an anchor, as is that of a section which has nothing else. */
function idNamesRole(element: Node, id: i32): bool {
  const tag = element.tag;
  if (tag !== Tag.section) return tag === Tag.div || tag === Tag.ul || tag === Tag.table || tag === Tag.td;
  return element.to - element.from > 1 || isWritten(id, 'comments');
}

/** Returns the hints of the class list or id with this attribute index. */
function hintsOfName(attribute: i32): i32 {
  const value = attributeAt(attribute);
  return hintsOfWords(value.from, min(value.to, value.from + MAX_NAME));
}

/** Each class is cached by itself too, because a new list mostly consists of known classes. */
function hintsOfWords(start: i32, end: i32): i32 {
  if (start === end) return 0;
  const known = cacheLookup(Scope.hints, start, end);
  if (known) return load<i32>(known);
  let hints = 0;
  for (let from = start, to = start; from < end; from = ++to) {
    while (to < end && unitAt(to) > SPACE) to++;
    hints |= to - from === end - start ? hintsOfToken(from, to) : hintsOfWords(from, to);
  }
  return cacheNumber(Scope.hints, start, end, hints);
}

/** Counts the different classes of the body's `div` elements, up to `most`. */
export function countKindsOfDiv(most: i32): i32 {
  const kinds = allocate(most * 4);
  let count = 0;
  for (let index = tree.body; index < tree.size && count < most; index++) {
    const name = nodeAt(index).tag === Tag.div ? findAttribute(nodeAt(index), Attribute.class_) : -1;
    if (name < 0) continue;
    // A class list's length and last character tell it from most others.
    const to = attributeAt(name).to;
    const kind = (to - attributeAt(name).from) * 128 + unitAt(to - 1);
    let at = count - 1;
    while (at >= 0 && load<i32>(kinds + at * 4) !== kind) at--;
    if (at < 0) store<i32>(kinds + count++ * 4, kind);
  }
  return count;
}
