import { Attribute, Tag } from './codes.js';
import type { Tree } from './tree.js';

const KINDS = 'note|tip|hint|warning|caution|danger|important';
const CALLOUT = new RegExp(`(?:^|[\\s_-])(?:${KINDS}|admonition|callout|alert|notice|notecard)(?:$|[\\s_-])`, 'i');
const LABEL = new RegExp(`^(?:${KINDS})\\W?$`, 'i');

/** The heading of a "Note" box is a label. As a heading, it would take in the text that follows the box. */
export function headsCallout(tree: Tree, heading: number): boolean {
  const box = tree.parent(heading);
  if (tree.tag(heading) === Tag.h1 || tree.previous(heading)) return false;
  const isBox = CALLOUT.test(tree.brief(box, Attribute.class_)) || tree.brief(box, Attribute.role) === 'note';
  if (isBox && tree.tag(heading) > Tag.h2) return true;
  return (
    (isBox || tree.tag(box) === Tag.aside || tree.tag(box) === Tag.blockquote) && LABEL.test(tree.line(heading, 8))
  );
}
