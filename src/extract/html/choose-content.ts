import type { ExtractSettings } from '../extraction.js';
import { findArticle } from './article.js';
import { NOT_CONTENT, Tag } from './codes.js';
import { findContentArea } from './content-area.js';
import { isInert } from './landmarks.js';
import type { Metadata } from './metadata.js';
import { NodeStats } from './node-stats.js';
import type { ChosenContent } from './render.js';
import type { SelectorMatcher } from './selectors.js';
import type { Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

/** A notice that scripts are needed is shorter than this. */
const MIN_FALLBACK_LETTERS = 300;

export function chooseContent(
  tree: Tree,
  settings: ExtractSettings,
  selectors: SelectorMatcher,
  metadata: Metadata,
): ChosenContent {
  const dropped = findUnshown(tree);
  for (const node of selectors.select(settings.dropSelectors)) {
    if (!dropped[node]) dropped.fill(1, node, tree.end(node));
  }
  const roots: number[] = [];
  for (const node of selectors.select(settings.contentSelectors)) {
    const last = roots.at(-1);
    if (last === undefined || node >= tree.end(last)) roots.push(node);
  }
  if (roots.length) return { roots, dropped };
  if (settings.content === 'page' || dropped[tree.body]) return { roots: [tree.body], dropped };
  const stats = new NodeStats(tree, dropped);
  return findArticle(stats, dropped, metadata) ?? findContentArea(stats, dropped);
}

/** Marks the nodes that a reader does not see. Text in noscript elements counts only if it is most of the page. */
function findUnshown(tree: Tree): Uint8Array {
  const unshown = new Uint8Array(tree.size);
  const fallbacks: number[] = [];
  let end = 0;
  for (const node of tree.notable) {
    const tag = tree.tag(node);
    if (traitsOf(tag) & NOT_CONTENT && (tag !== Tag.template || isInert(tree, node))) unshown[node] = 1;
    else if (tag === Tag.noscript && node >= end) {
      fallbacks.push(node);
      end = tree.end(node);
    }
  }
  const fallbackLetters = fallbacks.reduce((sum, node) => sum + lettersIn(tree, node, unshown), 0);
  const isContent =
    fallbackLetters > MIN_FALLBACK_LETTERS && fallbackLetters > lettersIn(tree, tree.body, unshown) * 0.7;
  if (!isContent) for (const node of fallbacks) unshown[node] = 1;
  return unshown;
}

function lettersIn(tree: Tree, element: number, unshown: Uint8Array): number {
  let letters = 0;
  for (let node = element; node < tree.end(element); node = unshown[node] ? tree.end(node) : node + 1) {
    letters += tree.letters(node);
  }
  return letters;
}
