import { BLOCK, BOILERPLATE, HIDDEN, Tag } from '../codes.js';
import type { NodeStats } from '../node-stats.js';
import type { ChosenContent } from '../render.js';
import type { Tree } from '../tree.js';
import { traitsOf } from '../vocabulary.js';
import type { PageFacts } from './features.js';
import { chancesOf, storedModel } from './model.js';
import { type Outline, outlineOf } from './outline.js';
import { isDeclaredArticle, selectBlocks } from './selection.js';

/**
 * A page with fewer kinds of `div` is plain enough for the rules, which are several times faster. Generated manuals have
 * up to about 30. They rarely describe themselves in Open Graph or JSON-LD, so a page that does needs fewer.
 */
const MIN_KINDS = 36;
const MIN_KINDS_IF_DESCRIBED = 8;
/** A declared article that has this share of its page's unlinked text is left to the rules. */
const CLEAR_SHARE = 0.4;
/** Larger pages are left to the rules, which bounds the classifier's time and memory. */
const MAX_NODES = 60_000;

function isElaborate(tree: Tree, { data }: PageFacts): boolean {
  const enough = data.openGraph || data.jsonLd ? MIN_KINDS_IF_DESCRIBED : MIN_KINDS;
  return tree.kernel.calls.countKindsOfDiv(enough) === enough;
}

/** The model would hardly ever overrule the rules on a declared article that has much of its page's text. */
function isClearArticle(stats: NodeStats, { roots: [root = 0] }: ChosenContent, page: PageFacts): boolean {
  if (!page.isArticle || !isDeclaredArticle(page)) return false;
  return stats.unlinked(root) > stats.unlinked(stats.tree.body) * CLEAR_SHARE;
}

export const needsModel = (stats: NodeStats, byRules: ChosenContent, page: PageFacts): boolean =>
  stats.tree.size <= MAX_NODES &&
  stats.letters(stats.tree.body) > 0 &&
  isElaborate(stats.tree, page) &&
  !isClearArticle(stats, byRules, page);

/** Chooses the content of an elaborate page block by block. Returns undefined where the choice of the rules should stand. */
export function classify(
  stats: NodeStats,
  unwanted: Uint8Array,
  byRules: ChosenContent,
  page: PageFacts,
): ChosenContent | undefined {
  if (!needsModel(stats, byRules, page)) return;
  const outline = outlineOf(stats, unwanted, byRules);
  const { kept, withinRules } = selectBlocks(outline, page, chancesOf(outline, page, storedModel()));
  return withinRules
    ? { roots: byRules.roots, dropped: dropBlocks(stats, outline, kept, byRules.dropped) }
    : { roots: [stats.tree.body], dropped: dropBlocks(stats, outline, kept, unwanted) };
}

function dropBlocks(stats: NodeStats, { blocks, boxes }: Outline, kept: boolean[], unwanted: Uint8Array): Uint8Array {
  const { tree } = stats;
  const dropped = unwanted.slice();
  const keptLetters = new Int32Array(tree.size);
  for (const [i, { texts }] of blocks.entries()) {
    for (const node of texts) {
      if (kept[i]) keptLetters[tree.parent(node)] = (keptLetters[tree.parent(node)] ?? 0) + tree.letters(node);
      else dropped[node] = 1;
    }
  }
  for (const box of boxes.slice(1).reverse()) {
    const letters = keptLetters[box.node] ?? 0;
    keptLetters[box.parent.node] = (keptLetters[box.parent.node] ?? 0) + letters;
    // A permalink or a hidden note lies inside a block that is kept.
    const isAside = box.hints & (BOILERPLATE | HIDDEN) && !box.blocks && !(traitsOf(box.tag) & BLOCK);
    if (!letters || isAside) dropped[box.node] = 1;
  }
  // A picture has no text to judge it by, so it goes with most of the text around it.
  for (const box of boxes) {
    if (!box.images || dropped[box.node] || (keptLetters[box.node] ?? 0) * 2 > box.letters) continue;
    for (let node = box.node + 1; node < tree.end(box.node); node = tree.end(node)) {
      if (!stats.letters(node) && (tree.tag(node) === Tag.img || tree.end(node) > node + 1)) dropped[node] = 1;
    }
  }
  return dropped;
}
