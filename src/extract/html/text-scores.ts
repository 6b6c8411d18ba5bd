import {
  BLOCK,
  BOILERPLATE,
  BYLINE,
  COMMENTS,
  EXTRA,
  HEADING,
  HIDDEN,
  MAIN,
  PREFORMATTED,
  STORY,
  TABLE_PART,
  Tag,
  TEXT,
} from './codes.js';
import type { NodeStats } from './node-stats.js';
import type { Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

/** An element with any of these hints is not an article's text. */
export const NOISE = BOILERPLATE | EXTRA | BYLINE | COMMENTS | HIDDEN;
/** A block's first letters earn nothing, so that labels and dates do not add up to body text. */
const LABEL_LETTERS = 25;

/** Scores each element by its body text, to find an article. The sums leave out descendants that are hinted to be noise. */
export class TextScores {
  /** The core is the element that holds the most body text most directly, or 0 if there is none. */
  readonly core: number;
  private readonly bodyTextSums: Float64Array;
  private readonly clutterSums: Float64Array;

  constructor(tree: Tree, stats: NodeStats) {
    this.bodyTextSums = new Float64Array(tree.size);
    this.clutterSums = new Float64Array(tree.size);
    const { letters, linked, trust } = measureBlocks(tree, stats);
    /** The focus is summed like the body text, but is halved at each level up. */
    const focus = new Float64Array(tree.size);
    let core = 0;
    let best = 0;
    for (let node = tree.size - 1; node >= tree.body; node--) {
      const tag = tree.tag(node);
      if (tag === TEXT) continue;
      const own = letters[node] ?? 0;
      const unlinked = own - (linked[node] ?? 0);
      const isLinks = unlinked < own / 2;
      const worth = isLinks || traitsOf(tag) & HEADING ? 0 : Math.max(0, unlinked - LABEL_LETTERS);
      const isNeutral = !isLinks && (worth || traitsOf(tag) & (TABLE_PART | HEADING | PREFORMATTED));
      this.add(node, worth, isNeutral ? 0 : own);

      const held = (focus[node] ?? 0) + worth;
      const purity = this.bodyText(node) / (this.bodyText(node) + this.clutter(node) + 1);
      const score = held * purity * (trust[node] ?? 0) * (stats.hints(node) & STORY ? 1.5 : 1);
      if (score > best && tag !== Tag.p) {
        best = score;
        core = node;
      }
      if (stats.hints(node) & NOISE) continue;
      const parent = tree.parent(node);
      this.add(parent, this.bodyText(node), this.clutter(node));
      const isParagraph = held === worth && worth < 1000;
      const isOnlyChild = stats.letters(node) === stats.letters(parent);
      focus[parent] = (focus[parent] ?? 0) + (isParagraph || isOnlyChild ? held : held / 2);
    }
    this.core = core;
  }

  bodyText(node: number): number {
    return this.bodyTextSums[node] ?? 0;
  }

  /** Counts the letters in lists of links and in scraps of text. */
  clutter(node: number): number {
    return this.clutterSums[node] ?? 0;
  }

  private add(node: number, bodyText: number, clutter: number): void {
    this.bodyTextSums[node] = this.bodyText(node) + bodyText;
    this.clutterSums[node] = this.clutter(node) + clutter;
  }
}

/** Counts each block's own letters, without those of nested blocks, and weighs each element by its ancestors' hints. */
function measureBlocks(tree: Tree, stats: NodeStats) {
  const { size, body } = tree;
  const letters = new Int32Array(size);
  const linked = new Int32Array(size);
  const blocks = new Int32Array(size).fill(body);
  const trust = new Float64Array(size).fill(1);
  for (let node = body + 1; node < size; node++) {
    const parent = tree.parent(node);
    const block = blocks[parent] ?? body;
    const tag = tree.tag(node);
    if (tag === TEXT) {
      letters[block] = (letters[block] ?? 0) + stats.letters(node);
      linked[block] = (linked[block] ?? 0) + stats.linked(node);
    } else {
      blocks[node] = traitsOf(tag) & BLOCK ? node : block;
      trust[node] = (trust[parent] ?? 1) * trustIn(stats.hints(node), stats.letters(node) / stats.letters(body));
    }
  }
  return { letters, linked, trust };
}

/** Hints only lower a score, because a wrapper of much of the page is often named after something else that it holds. */
function trustIn(hints: number, shareOfPage: number): number {
  if (!(hints & NOISE) || hints & MAIN) return 1;
  if (hints & COMMENTS) return hints & STORY ? 0.5 : 0.05;
  if (hints & STORY) return 1;
  return shareOfPage > 0.4 ? 0.8 : 0.25;
}
