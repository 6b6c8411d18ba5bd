import { Attribute, BLOCK, BOILERPLATE, HIDDEN, Tag } from '../codes.js';
import type { NodeStats } from '../node-stats.js';
import type { ChosenContent } from '../render.js';
import type { Tree } from '../tree.js';
import { traitsOf } from '../vocabulary.js';
import type { PageFacts } from './features.js';
import { chancesOf, storedModel } from './model.js';
import { type Outline, outlineOf } from './outline.js';

/** This is below one half, because losing text is worse than keeping a menu. */
const MIN_CHANCE = 0.3;
/** A page with fewer kinds of `div` is plain enough for the rules, which are several times faster. */
const MIN_KINDS = 24;
/** Larger pages are left to the rules, which bounds the classifier's time and memory. */
const MAX_NODES = 60_000;

function isElaborate(tree: Tree): boolean {
  const kinds = new Set<number>();
  for (let node = tree.body; node < tree.size && kinds.size < MIN_KINDS; node++) {
    const name = tree.tag(node) === Tag.div ? tree.find(node, Attribute.class_) : -1;
    if (name < 0) continue;
    // A class list's length and last character tell it from most others, and need no copy of it.
    const to = tree.valueTo(name);
    kinds.add((to - tree.valueFrom(name)) * 128 + tree.html.charCodeAt(to - 1));
  }
  return kinds.size === MIN_KINDS;
}

/** Chooses the content of an elaborate page block by block. Returns undefined where the choice of the rules should stand. */
export function classify(
  stats: NodeStats,
  unwanted: Uint8Array,
  byRules: ChosenContent,
  page: PageFacts,
): ChosenContent | undefined {
  const { tree } = stats;
  if (tree.size > MAX_NODES || !stats.letters(tree.body) || !isElaborate(tree)) return;
  const outline = outlineOf(stats, unwanted, byRules);
  const chances = chancesOf(outline, page, storedModel());
  const kept = Array.from(chances, (chance) => chance >= MIN_CHANCE);
  if (!kept.includes(true)) return;
  return { roots: [tree.body], dropped: dropBlocks(stats, outline, kept, unwanted) };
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
