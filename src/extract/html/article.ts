import {
  Attribute,
  BLOCK,
  BOILERPLATE,
  BYLINE,
  COMMENTS,
  HIDDEN,
  MAIN,
  PREFORMATTED,
  STORY,
  TABLE_PART,
  Tag,
  TEXT,
} from './codes.js';
import type { Metadata } from './metadata.js';
import type { NodeStats } from './node-stats.js';
import type { ChosenContent } from './render.js';
import { gridOf } from './table-grid.js';
import { NOISE, TextScores } from './text-scores.js';
import type { Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

const MIN_ARTICLE_LETTERS = 100;

/** Finds an article's own text, provided that the page both claims to be an article and looks like one. */
export function findArticle(stats: NodeStats, unwanted: Uint8Array, metadata: Metadata): ChosenContent | undefined {
  const { tree } = stats;
  if (!claimsToBeArticle(stats, metadata)) return undefined;
  const scores = new TextScores(tree, stats);
  if (!scores.core || isOneOfManyPosts(tree, stats, scores.core)) return undefined;
  const root = widen(tree, stats, scores);
  if (scores.bodyText(root) < MIN_ARTICLE_LETTERS || isOnlyASection(tree, stats, scores, root)) return undefined;

  // In technical writing, a list of links is more likely to be references than teasers.
  const keepsLinks = contains(tree, root, (node) => (traitsOf(tree.tag(node)) & PREFORMATTED) !== 0);
  const dropped = unwanted.slice();
  let headings = 0;
  for (let node = root + 1, end = tree.end(root); node < end; node++) {
    const tag = tree.tag(node);
    if (tag === TEXT) continue;
    const repeatsTitle = tag === Tag.h1 && headings++ === 0 && metadata.title.includes(tree.line(node, 50));
    if (
      repeatsTitle ||
      isNoise(tree, stats, node) ||
      (!keepsLinks && !scores.bodyText(node) && isLinks(tree, stats, node))
    ) {
      dropped[node] = 1;
      node = tree.end(node) - 1;
    } else if (tag === Tag.table && gridOf(tree, node, unwanted)) {
      // A column of data may well be named "date" or "author".
      node = tree.end(node) - 1;
    }
  }
  return { roots: [root], dropped };
}

/** Many sites call every page an article, so a page with a declared content area also needs a date or a byline. */
function claimsToBeArticle(stats: NodeStats, { type, publishedAt, author }: Metadata): boolean {
  if (type !== 'article' && type !== 'other') return false;
  const hints = stats.hinted.reduce((all, node) => all | stats.hints(node), 0);
  if (publishedAt || hints & STORY) return true;
  return type === 'article' && (author !== null || (hints & BYLINE) !== 0 || !(hints & MAIN));
}

/** An article may span several containers, so the root grows to each ancestor that adds much text and little clutter. */
function widen(tree: Tree, stats: NodeStats, scores: TextScores): number {
  let root = scores.core;
  for (let node = root; node !== tree.body && !(stats.hints(node) & (MAIN | NOISE)); ) {
    node = tree.parent(node);
    const gain = scores.bodyText(node) - scores.bodyText(root);
    const cost = scores.clutter(node) - scores.clutter(root);
    const hasSections = tree.tag(root) === Tag.section && tree.parent(root) === node && gain > 0;
    if (hasSections || (gain > scores.bodyText(root) / 4 && gain > cost * 3)) root = node;
    if (tree.tag(node) === Tag.article) break;
  }
  return root;
}

/** On a landing page, most of the text lies outside the best-scoring part. */
function isOnlyASection(tree: Tree, stats: NodeStats, scores: TextScores, root: number): boolean {
  for (let node = root; node !== tree.body; node = tree.parent(node)) {
    const hints = stats.hints(node);
    if (hints & STORY || tree.tag(node) === Tag.article) return false;
    if (hints & COMMENTS) return true;
    if (hints & MAIN) return scores.bodyText(root) < scores.bodyText(node) / 2;
  }
  return false;
}

/** In a thread or a listing, the best text is in one of several similar siblings, each with its own byline. */
function isOneOfManyPosts(tree: Tree, stats: NodeStats, core: number): boolean {
  const coreKind = kindOf(tree, core);
  const hasByline = (post: number) =>
    contains(tree, post, (node) => tree.tag(node) === Tag.time || (stats.hints(node) & BYLINE) !== 0);
  for (let post = core, level = 0; post !== tree.body && level < 8; post = tree.parent(post), level++) {
    if (contains(tree, post, (node) => tree.tag(node) === Tag.h1)) return false;
    const kind = kindOf(tree, post);
    if (!(kind || tree.tag(post) === Tag.article) || !hasByline(post)) continue;
    const parent = tree.parent(post);
    for (let other = parent + 1; other < tree.end(parent); other = tree.end(other)) {
      if (other === post || tree.tag(other) !== tree.tag(post) || kindOf(tree, other) !== kind || !hasByline(other))
        continue;
      if (contains(tree, other, (node) => tree.tag(node) === tree.tag(core) && kindOf(tree, node) === coreKind))
        return true;
    }
  }
  return false;
}

/** Returns an element's first class, without the digits that number similar elements. */
function kindOf(tree: Tree, element: number): string {
  const [first = ''] = (tree.attribute(element, Attribute.class_) ?? '').trim().split(/\s/, 1);
  return first.replace(/\d+/g, '');
}

function isNoise(tree: Tree, stats: NodeStats, node: number): boolean {
  const hints = stats.hints(node);
  if (!(hints & NOISE)) return false;
  if (hints & (BOILERPLATE | HIDDEN | COMMENTS) || tree.tag(node) === Tag.aside || tree.end(node) - node > 100)
    return true;
  // A quoted post is part of the story, though its wrapper is named for social media. A pull quote has no links.
  return !contains(tree, node, (inner) => tree.tag(inner) === Tag.blockquote && stats.linked(inner) > 0);
}

function isLinks(tree: Tree, stats: NodeStats, node: number): boolean {
  const tag = tree.tag(node);
  if (!(traitsOf(tag) & BLOCK) || traitsOf(tag) & TABLE_PART || tag === Tag.li) return false;
  return stats.linked(node) > stats.letters(node) * (tag === Tag.p ? 0.8 : 0.5);
}

function contains(tree: Tree, element: number, test: (node: number) => boolean): boolean {
  for (let node = element, end = tree.end(element); node < end; node++) if (test(node)) return true;
  return false;
}
