import { Attribute, CONTENTS, Tag, TOOL } from './codes.js';
import type { NodeStats } from './node-stats.js';
import type { Tree } from './tree.js';

const MAX_TOOL_LETTERS = 200;
const MAX_TITLE_LETTERS = 25;

/** A table of contents that leads to other pages may be all that its page has to say. */
function linksWithinPage(tree: Tree, element: number): boolean {
  for (let node = element, end = Math.min(tree.end(element), element + 2000); node < end; node++) {
    if (tree.tag(node) === Tag.a && tree.attribute(node, Attribute.href)?.startsWith('#') === false) return false;
  }
  return true;
}

/** Marks what wikis and manuals put amid the content: edit links, "Last modified", and a list of the page's own headings. */
export function dropFurniture(stats: NodeStats, dropped: Uint8Array): boolean {
  const { tree } = stats;
  let found = false;
  for (const node of stats.hinted) {
    const hints = stats.hints(node);
    // A column of data may well be named "last-modified".
    if (!(hints & (TOOL | CONTENTS)) || tree.tag(node) === Tag.td || tree.tag(node) === Tag.th) continue;
    const letters = stats.letters(node);
    const isFurniture =
      hints & TOOL
        ? letters < MAX_TOOL_LETTERS && letters < stats.letters(tree.body)
        : stats.linked(node) > 0 &&
          stats.unlinked(node) < Math.max(letters / 2, MAX_TITLE_LETTERS) &&
          linksWithinPage(tree, node);
    if (!isFurniture) continue;
    dropped[node] = 1;
    found = true;
  }
  return found;
}
