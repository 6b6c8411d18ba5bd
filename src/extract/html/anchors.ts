import { Attribute, Tag, TEXT } from './codes.js';
import type { Tree } from './tree.js';

/** An anchor lies within this many nodes of the text that it marks. */
const MAX_DISTANCE = 16;
const MAX_LENGTH = 300;

/** The name by which a URL's fragment can refer to the element. */
function nameOf(tree: Tree, node: number): string | undefined {
  const tag = tree.tag(node);
  if (tag === TEXT) return;
  const name = tree.attribute(node, Attribute.id) || (tag === Tag.a ? tree.attribute(node, Attribute.name) : undefined);
  return name && name.length <= MAX_LENGTH ? name : undefined;
}

/** Returns the first text node of the element that is shown, or 0. */
export function firstText(tree: Tree, element: number, dropped: Uint8Array): number {
  for (let node = element + 1, end = tree.end(element); node < end; node = dropped[node] ? tree.end(node) : node + 1) {
    if (tree.letters(node) && !dropped[node]) return node;
  }
  return 0;
}

/** Returns the first name on the element or on a descendant before `end`. */
export function anchorWithin(tree: Tree, element: number, end = tree.end(element)): string | undefined {
  for (let node = element; node < Math.min(end, element + MAX_DISTANCE); node++) {
    const name = nameOf(tree, node);
    if (name) return name;
  }
}

/** Looks back as far as the previous text. A container that the element opens is preferred to an empty anchor. */
export function anchorBefore(tree: Tree, element: number, containers: boolean): string | undefined {
  let empty: string | undefined;
  for (let node = element - 1; node > Math.max(tree.body, element - MAX_DISTANCE) && !tree.letters(node); node--) {
    const name = nameOf(tree, node);
    if (tree.end(node) <= element) empty ??= name;
    else if (name && containers) return name;
  }
  return empty;
}

/** The anchor that the site's own links most likely use for a heading. */
export function anchorOfHeading(tree: Tree, heading: number): string | undefined {
  const next = tree.end(heading);
  // Some generators put the anchor in an empty link after the heading.
  const isPermalink = next < tree.end(tree.parent(heading)) && tree.attribute(next, Attribute.href)?.startsWith('#');
  return (
    nameOf(tree, heading) ??
    (tree.tag(heading + 1) === Tag.a ? nameOf(tree, heading + 1) : undefined) ??
    anchorBefore(tree, heading, true) ??
    anchorWithin(tree, heading) ??
    (tree.tag(next) === Tag.a && isPermalink ? nameOf(tree, next) : undefined)
  );
}
