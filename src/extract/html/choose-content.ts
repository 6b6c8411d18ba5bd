import type { ExtractSettings } from '../extraction.js';
import { findArticle } from './article.js';
import { classify } from './classifier/classify.js';
import { findContentArea } from './content-area.js';
import { unmask } from './disguised.js';
import { dropFurniture } from './furniture.js';
import type { Metadata } from './metadata.js';
import { NodeStats } from './node-stats.js';
import type { ChosenContent } from './render.js';
import type { SelectorMatcher } from './selectors.js';
import type { Tree } from './tree.js';
import { findUnshown } from './unshown.js';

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
  if (roots.length) return { roots, dropped, byUser: true };
  if (settings.content === 'page' || dropped[tree.body]) return { roots: [tree.body], dropped, byUser: true };
  const stats = statsWithoutFurniture(tree, dropped);
  const byRules = chooseByRules(stats, dropped, metadata);
  const { title, description, type, publishedAt, data } = metadata;
  const page = { title, description, type, publishedAt, data, isArticle: byRules.isArticle };
  return classify(stats, dropped, byRules, page) ?? byRules;
}

export function statsWithoutFurniture(tree: Tree, unwanted: Uint8Array): NodeStats {
  let stats = new NodeStats(tree, unwanted);
  if (dropFurniture(stats, unwanted)) stats = new NodeStats(tree, unwanted);
  unmask(stats);
  return stats;
}

export function chooseByRules(
  stats: NodeStats,
  unwanted: Uint8Array,
  metadata: Metadata,
): ChosenContent & { isArticle: boolean } {
  const article = findArticle(stats, unwanted, metadata);
  const { roots, dropped } = article ?? findContentArea(stats, unwanted);
  return { roots, dropped, isArticle: article !== undefined };
}
