import { BOILERPLATE, CONTENT, FOOTER, FRAME, HIDDEN, IN_SECTION, MAIN, Tag } from './codes.js';
import type { NodeStats } from './node-stats.js';
import type { ChosenContent } from './render.js';
import type { Tree } from './tree.js';

/** A block with fewer letters than this is a label or a notice. */
const MIN_PARAGRAPH_LETTERS = 200;

/** Keeps the page except for its marked boilerplate, because losing text is worse than keeping a menu. */
export function findContentArea(stats: NodeStats, unwanted: Uint8Array): ChosenContent {
  const { tree } = stats;
  const root = findRoot(tree, stats);
  const dropped = unwanted.slice();
  let kept = stats.letters(root);
  let next = root + 1;
  for (const node of stats.hinted) {
    if (node < next || node >= tree.end(root) || !isBoilerplate(tree, stats, node, root)) continue;
    dropped[node] = 1;
    kept -= stats.letters(node);
    next = tree.end(node);
  }
  // A page that is nothing but navigation, such as a site map, has that as its content.
  if (!kept) return { roots: [root], dropped: keepNavigation(stats, unwanted) };
  return { roots: [root], dropped };
}

function isBoilerplate(tree: Tree, stats: NodeStats, node: number, root: number): boolean {
  const hints = stats.hints(node);
  const tag = tree.tag(node);
  const letters = stats.letters(node);
  // The footer that ends a page often holds the time of the request, which would make every fetch a change.
  if (hints & FOOTER && !(hints & IN_SECTION) && stats.isLastIn(node, root) && letters < MIN_PARAGRAPH_LETTERS)
    return true;
  if (!(hints & (BOILERPLATE | HIDDEN | FRAME))) return false;
  const inSection = root !== tree.body || hints & IN_SECTION;
  if (!(hints & (BOILERPLATE | HIDDEN)) && (inSection || holdsTitle(tree, stats, node))) return false;
  if (letters < MIN_PARAGRAPH_LETTERS || tag === Tag.nav || tag === Tag.footer || tag === Tag.dialog) return true;
  // A wrapper of the whole page may be named after its sidebar, or be hidden until a script has run.
  if (stats.unlinked(node) > stats.unlinked(root) / 2 && letters > stats.letters(root) / 2) return false;
  // Within the content, an aside that is mostly unlinked text is the author's own.
  return !(inSection && tag === Tag.aside && stats.unlinked(node) > letters * 0.7);
}

/** A header with the page's heading and few links belongs to the content. */
function holdsTitle(tree: Tree, stats: NodeStats, header: number): boolean {
  if (stats.linked(header) > stats.unlinked(header)) return false;
  for (let node = header + 1, end = Math.min(tree.end(header), header + 30); node < end; node++) {
    if (tree.tag(node) === Tag.h1) return !stats.linked(node);
  }
  return false;
}

/** Footers are dropped even from a page of navigation, because they often differ on every request. */
function keepNavigation(stats: NodeStats, unwanted: Uint8Array): Uint8Array {
  const dropped = unwanted.slice();
  for (const node of stats.hinted) if (stats.hints(node) & FOOTER) dropped[node] = 1;
  return dropped;
}

function findRoot(tree: Tree, stats: NodeStats): number {
  const { body } = tree;
  let main = 0;
  let named = 0;
  for (const node of stats.hinted) {
    const hints = stats.hints(node);
    if (!(hints & (MAIN | CONTENT)) || hints & HIDDEN) continue;
    if (hints & MAIN && stats.letters(node) > (main && stats.letters(main))) main = node;
    else if (
      !named &&
      stats.unlinked(node) > stats.unlinked(body) * 0.9 &&
      stats.letters(node) > stats.letters(body) / 2
    )
      named = node;
  }
  return main || named || body;
}
