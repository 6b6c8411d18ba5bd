// A `title` is written for a browser's tab, so it often has the site's name, or a file's. The page's heading is better
// where the two agree on what the page is about.

import { Attribute, BLOCK, NOT_CONTENT, Tag, TEXT } from './codes.js';
import type { Metadata } from './metadata.js';
import { oneLine, type Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

const SEPARATOR = /\s+(?:[|\-–—·•»«/]|::)\s+|\s*[|｜]\s*/;
/** A wiki may title a page by its id, as in `hr:sick_leave [Handbook]`. */
const PAGE_ID = /^[^\s\p{Lu}]+ \[([^\]]+)\]$/u;
const HOME = /^(?:https?:\/\/[^/]+\/?|[./]*\/|[./]*index\.\w+)$/;
const MAX_HEADINGS = 8;
const MAX_NODES = 60;
const MAX_LENGTH = 250;

const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .match(/[\u0080-\uffff]/.test(text) ? /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu : /[a-z\d]+/g) ??
  [];
const squeezed = (text: string): string => wordsOf(text).join('');

/** Returns a heading's text without its buttons, readings and permalink. */
function textOf(tree: Tree, heading: number): string {
  let text = '';
  for (let node = heading + 1, end = Math.min(tree.end(heading), heading + MAX_NODES); node < end; node++) {
    const tag = tree.tag(node);
    if (tag === TEXT) text += tree.data(node).slice(0, MAX_LENGTH * 4);
    else if (tag === Tag.button || traitsOf(tag) & NOT_CONTENT || isPermalink(tree, node)) node = tree.end(node) - 1;
    else if (tag === Tag.br || traitsOf(tag) & BLOCK) text += ' ';
    else if (tag === Tag.sup && /\d$/.test(text) && /^-?\d/.test(tree.line(node, 4))) text += '^';
  }
  return oneLine(text.replace(/[\u00ad\u200b]/g, ''));
}

function isPermalink(tree: Tree, node: number): boolean {
  return tree.tag(node) === Tag.a && !/[\p{L}\p{N}]/u.test(tree.line(node, 4));
}

/** Some sites make their logo the first heading of every page. */
function isLogo(tree: Tree, heading: number): boolean {
  const parent = tree.parent(heading);
  if (tree.tag(parent) === Tag.header && tree.parent(parent) === tree.body && tree.tag(tree.next(heading)) === Tag.nav)
    return true;
  return [parent, heading, heading + 1].some(
    (node) =>
      tree.tag(node) !== TEXT &&
      (HOME.test(tree.brief(node, Attribute.href)) ||
        /\b(?:logo|site-?(?:title|name))\b/i.test(tree.brief(node, Attribute.class_))),
  );
}

/** Returns the page's title, and the heading that its content starts at, or 0. */
export function findHeadline(
  tree: Tree,
  headings: number[],
  { title, data }: Metadata,
  url: string,
): { title: string; heading: number } {
  const parts = title.split(SEPARATOR).filter(Boolean);
  if (!headings.length && parts.length < 2 && !PAGE_ID.test(title)) return { title, heading: 0 };
  let siteNames: string[] | undefined;
  const namesSite = (text: string): boolean => {
    siteNames ??= [data.openGraph?.['og:site_name'] ?? '', ...new URL(url).hostname.split('.').slice(0, -1)].map(
      squeezed,
    );
    return siteNames.includes(squeezed(text.replace(/\.\w{2,4}$/, '')));
  };
  const shared = data.openGraph?.['og:title'] ?? '';
  const wiki = PAGE_ID.exec(title)?.[1];
  const declared = new Set(wordsOf(`${title} ${shared}`));
  const candidates = headings
    .slice(0, MAX_HEADINGS)
    .map((heading) => ({ heading, text: textOf(tree, heading) }))
    .filter(({ heading, text }) => text && text.length <= MAX_LENGTH && text !== wiki && !isLogo(tree, heading))
    .filter(
      ({ text }) =>
        !(
          parts.length > 1 &&
          (namesSite(text) || text === parts.at(-1)) &&
          text !== parts[0] &&
          text.length <= title.length * 0.7 &&
          text !== shared
        ),
    );

  let best: { title: string; heading: number } | undefined;
  let mostShared = 0;
  for (const { heading, text } of candidates) {
    const words = wordsOf(text);
    const common = words.filter((word) => declared.has(word)).length;
    const agrees = common > words.length / 2 || (common > 1 && common >= words.length / 4 && words.length > 3);
    if (!agrees || common <= mostShared || (parts.length > 1 && namesSite(text))) continue;
    best = { title: text, heading };
    mostShared = common;
  }
  if (best) return best;
  const [first] = candidates;
  if (first && (wiki || namesSite(title))) return { title: first.text, heading: first.heading };
  if (wiki) return { title: title.slice(0, title.indexOf(' [')), heading: 0 };
  return { title: withoutSiteName(title, parts, shared, namesSite), heading: first?.heading ?? 0 };
}

function withoutSiteName(title: string, parts: string[], shared: string, namesSite: (text: string) => boolean): string {
  const [first = '', second] = parts;
  const last = parts.at(-1) ?? '';
  if (!second) return title;
  if (shared && shared !== title && title.startsWith(shared) && !namesSite(shared)) return shared;
  if (namesSite(first)) return title.slice(title.indexOf(second, first.length));
  const before = title.slice(0, title.lastIndexOf(last)).trimEnd();
  // A dash may be part of the title itself, but a bar is not.
  return namesSite(last) || (before.endsWith('|') && before.length > last.length)
    ? before.replace(/(?:::|.)$/, '').trimEnd()
    : title;
}
