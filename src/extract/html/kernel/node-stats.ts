import { Attribute, CODE, HINTED_BY_NAME, IN_SECTION, PREFORMATTED, Tag, TEXT } from '../codes';
import { allocate } from './arena';
import { SPACE } from './characters';
import { hintsOfElement, hintsOfToken } from './host';
import { traitsOf } from './names';
import { unitAt } from './page';
import { cacheInsert, cacheLookup } from './span-cache';
import { attributeAt, findAttribute, Node, nodeAt, tree } from './tree';

const MAX_NAME = 500;
/** The scope is negative because links use the cache's scopes from 0 up. */
const NAME_SCOPE = -1;
const HINTING =
  (1 << Attribute.id) |
  (1 << Attribute.role) |
  (1 << Attribute.itemprop) |
  (1 << Attribute.hidden) |
  (1 << Attribute.style);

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

/** Most elements have only a class, whose hints are cached, so the host is not called for them. */
function hintsOf(index: i32, element: Node): i32 {
  let ofClass = 0;
  let seen = 0;
  for (let attribute = element.from; attribute < element.to; attribute++) {
    const id = attributeAt(attribute).id;
    if (id === Attribute.class_) ofClass = hintsOfName(attribute);
    seen |= 1 << id;
  }
  return seen & HINTING || traitsOf(element.tag) & HINTED_BY_NAME ? hintsOfElement(index, ofClass) : ofClass;
}

/** Returns the hints of the class list or id with this attribute index. */
export function hintsOfName(attribute: i32): i32 {
  const value = attributeAt(attribute);
  return hintsOfWords(value.from, min(value.to, value.from + MAX_NAME));
}

/** Each class is cached by itself too, because a new list mostly consists of known classes. */
function hintsOfWords(start: i32, end: i32): i32 {
  if (start === end) return 0;
  const known = cacheLookup(NAME_SCOPE, start, end);
  if (known) return load<i32>(known);
  let hints = 0;
  for (let from = start, to = start; from < end; from = ++to) {
    while (to < end && unitAt(to) > SPACE) to++;
    hints |= to - from === end - start ? hintsOfToken(from, to) : hintsOfWords(from, to);
  }
  const place = cacheInsert(NAME_SCOPE, start, end, 4);
  if (place) store<i32>(place, hints);
  return hints;
}
