import { Attribute, Tag, TEXT } from '../codes';
import { labelsCallout, namesCallout } from './host';
import { cacheLookup, cacheNumber, Scope } from './span-cache';
import { attributeAt, briefEnd, findBrief, isWritten, Node, nextSibling, nodeAt, previousSibling } from './tree';

const MAX_ICON_NODES = 30;

/** Nothing but an icon comes before it. */
function opensBox(heading: i32): bool {
  const box = nodeAt(heading).parent;
  if (heading - box > MAX_ICON_NODES) return false;
  for (let index = box + 1; index < heading; index++)
    if (nodeAt(index).tag === TEXT && nodeAt(index).letters > 2) return false;
  return true;
}

function isProse(index: i32): bool {
  const tag = nodeAt(index).tag;
  return tag === Tag.p || tag === Tag.ul || tag === Tag.ol || tag === Tag.pre;
}

/** Whatever it is called, a box with a heading and text of its own is a callout if the running text goes on after it. */
function interruptsText(heading: i32): bool {
  const box = nodeAt(heading).parent;
  if (nodeAt(box).tag !== Tag.div && nodeAt(box).tag !== Tag.aside) return false;
  return nodeAt(nextSibling(box)).tag === Tag.p && isProse(previousSibling(box)) && isProse(nextSibling(heading));
}

function isNamedAsCallout(box: Node): bool {
  if (isWritten(findBrief(box, Attribute.role), 'note')) return true;
  const names = findBrief(box, Attribute.class_);
  if (names < 0) return false;
  const from = attributeAt(names).from;
  const to = briefEnd(names);
  const known = cacheLookup(Scope.callout, from, to);
  return (known ? load<i32>(known) : cacheNumber(Scope.callout, from, to, i32(namesCallout(from, to)))) !== 0;
}

/** The heading of a "Note" box is a label. As a heading, it would take in the text that follows the box. */
export function headsCallout(heading: i32): bool {
  const tag = nodeAt(heading).tag;
  if (tag === Tag.h1 || !opensBox(heading)) return false;
  const box = nodeAt(nodeAt(heading).parent);
  const isBox = isNamedAsCallout(box);
  if (tag > Tag.h2 && (isBox || interruptsText(heading))) return true;
  return (isBox || box.tag === Tag.aside || box.tag === Tag.blockquote) && labelsCallout(heading);
}
