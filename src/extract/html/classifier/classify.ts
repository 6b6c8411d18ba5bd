import { Attribute, BLOCK, BOILERPLATE, HIDDEN, Tag } from '../codes.js';
import type { NodeStats } from '../node-stats.js';
import type { ChosenContent } from '../render.js';
import type { Tree } from '../tree.js';
import { traitsOf } from '../vocabulary.js';
import type { PageFacts } from './features.js';
import { chancesOf, storedModel } from './model.js';
import { type Outline, outlineOf } from './outline.js';
import { thresholdOf } from './threshold.js';

/**
 * A page with fewer kinds of `div` is plain enough for the rules, which are several times faster. Generated manuals have
 * up to about 30. They rarely describe themselves in Open Graph or JSON-LD, so a page that does needs fewer.
 */
const MIN_KINDS = 36;
const MIN_KINDS_IF_DESCRIBED = 8;
/** The rules' article stands if it has this share of the text to which the model gives this chance. */
const AGREEMENT = { share: 0.85, chance: 0.5 };
const AGREEMENT_IF_DECLARED = { share: 0.3, chance: 0.7 };
/** Links above the page's heading are nearly always a menu, even on a page too short for the model to tell. */
const MIN_CHANCE_OF_MENU = 0.8;
/** Larger pages are left to the rules, which bounds the classifier's time and memory. */
const MAX_NODES = 60_000;

function isElaborate(tree: Tree, { data }: PageFacts): boolean {
  const enough = data.openGraph || data.jsonLd ? MIN_KINDS_IF_DESCRIBED : MIN_KINDS;
  const kinds = new Set<number>();
  for (let node = tree.body; node < tree.size && kinds.size < enough; node++) {
    const name = tree.tag(node) === Tag.div ? tree.find(node, Attribute.class_) : -1;
    if (name < 0) continue;
    // A class list's length and last character tell it from most others, and need no copy of it.
    const to = tree.valueTo(name);
    kinds.add((to - tree.valueFrom(name)) * 128 + tree.html.charCodeAt(to - 1));
  }
  return kinds.size === enough;
}

/** The model would hardly ever overrule the rules on a declared article that has much of its page's text. */
function isClearArticle(stats: NodeStats, { roots: [root = 0] }: ChosenContent, page: PageFacts): boolean {
  if (!page.isArticle || !isDeclaredArticle(page)) return false;
  return stats.unlinked(root) > stats.unlinked(stats.tree.body) * AGREEMENT_IF_DECLARED.share;
}

const isDeclaredArticle = ({ type, publishedAt }: PageFacts): boolean => type === 'article' || publishedAt !== null;

/** Chooses the content of an elaborate page block by block. Returns undefined where the choice of the rules should stand. */
export function classify(
  stats: NodeStats,
  unwanted: Uint8Array,
  byRules: ChosenContent,
  page: PageFacts,
): ChosenContent | undefined {
  const { tree } = stats;
  if (tree.size > MAX_NODES || !stats.letters(tree.body) || !isElaborate(tree, page)) return;
  if (isClearArticle(stats, byRules, page)) return;
  const outline = outlineOf(stats, unwanted, byRules);
  const chances = chancesOf(outline, page, storedModel());
  const least = thresholdOf(outline.blocks, chances);
  const headline = outline.blocks.findIndex(({ tag }) => tag === Tag.h1);
  const kept = outline.blocks.map(
    ({ letters, linked }, i) => (chances[i] ?? 0) >= (i < headline && linked === letters ? MIN_CHANCE_OF_MENU : least),
  );
  if (page.isArticle && agreesWithRules(outline, page, chances, kept)) {
    return { roots: byRules.roots, dropped: dropBlocks(stats, outline, kept, byRules.dropped) };
  }
  return { roots: [tree.body], dropped: dropBlocks(stats, outline, kept, unwanted) };
}

/** The rules find an article's edges more exactly, but may take one post of a thread, or one part of a page, for it. */
function agreesWithRules({ blocks }: Outline, page: PageFacts, chances: Float32Array, kept: boolean[]): boolean {
  const { share, chance } = isDeclaredArticle(page) ? AGREEMENT_IF_DECLARED : AGREEMENT;
  let inside = 0;
  let outside = 0;
  for (const [i, { letters, keptByRules }] of blocks.entries()) {
    if (keptByRules && kept[i]) inside += keptByRules;
    else if ((chances[i] ?? 0) >= chance) outside += letters;
  }
  return inside > (inside + outside) * share;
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
