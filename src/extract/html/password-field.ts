import { Attribute, Tag } from './codes.js';
import type { Tree } from './tree.js';

/** A page with more bytes of text than this is real content, whatever fields it has. */
const MAX_TEXT = 3000;
const FRAME_TAGS: readonly number[] = [Tag.header, Tag.nav, Tag.aside, Tag.footer, Tag.dialog, Tag.template];
const FRAME_NAMES = /sidebar|modal|popup|dropdown|widget|navbar|topbar/i;

function isInFrame(tree: Tree, field: number): boolean {
  for (let node = tree.parent(field); node > tree.body; node = tree.parent(node)) {
    if (FRAME_TAGS.includes(tree.tag(node)) || tree.attribute(node, Attribute.hidden) !== undefined) return true;
    if (FRAME_NAMES.test(`${tree.attribute(node, Attribute.class_)} ${tree.attribute(node, Attribute.id)}`))
      return true;
  }
  return false;
}

/** Tells whether a short page asks for a password in its own content, and not in a box that every page has. */
export function hasPasswordField(tree: Tree, text: Uint8Array): boolean {
  if (text.length > MAX_TEXT) return false;
  for (let node = tree.body; node < tree.size; node++) {
    const isPassword =
      tree.tag(node) === Tag.input && tree.attribute(node, Attribute.type)?.toLowerCase() === 'password';
    if (isPassword && !isInFrame(tree, node)) return true;
  }
  return false;
}
