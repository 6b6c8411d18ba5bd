// Reads who wrote a page, and when, from the short lines between its heading and its text.

import { Attribute, BLOCK, CODE, NOT_CONTENT, PREFORMATTED, Tag, TEXT } from './codes.js';
import { dateInText, isoDate } from './dates.js';
import { collapse, oneLine, type Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

const NODES_BEFORE = 30;
const NODES_AFTER = 700;
const MAX_LINE_LETTERS = 100;
const MAX_DATELINE = 60;
const MAX_TEXTS = 30;
/** The byline comes before this much prose. */
const MAX_PROSE_LETTERS = 700;

const LEAD_IN =
  /^(?:(?:written|posted|published|text|words|story|started) )?by\b:?\s*|^(?:authors?|autor(?:in)?|auteur)\s*(?::\s*|$)/i;
/** A text with a lead-in or a date has one of these. */
const CLUE = /\d|\bby\b|\baut/i;
const AUTHOR_CLASS = /author(?!i[tzs])|byline|user-?_?name|writer/i;
const PROFILE = /\/(?:authors?|contributors?|profiles?|users?|members?|u)[/.-]./i;
const NOT_NAME =
  /^(?:about|written|posted|published|updated|share|follow|view|log ?in|sign|home|the author|author|by)\b|\d{4}$|\bmin(?:ute)?s?\b|[?!:]/i;

export interface Byline {
  author: string | null;
  publishedAt: string | null;
}

function nameIn(text: string): string | undefined {
  const [name = ''] = text.split(/\s[|•·–—-]\s?|\s(?:on|in|at)\s|,\s(?=\w+\.? \d)/, 1);
  const isName =
    /^[\p{L}\p{N}@]/u.test(name) && /\p{L}.|.\p{L}/u.test(name) && name.split(' ').length <= 6 && !NOT_NAME.test(name);
  return isName && !dateInText(name) ? name.replace(/[\s,]+$/, '') : undefined;
}

function isMarkedAsAuthor(tree: Tree, text: number, heading: number): boolean {
  for (let node = tree.parent(text), level = 0; level < 4 && node > tree.body; node = tree.parent(node), level++) {
    if (node <= heading && tree.end(node) > heading) return false;
    if (AUTHOR_CLASS.test(tree.brief(node, Attribute.class_))) return true;
    if (tree.tag(node) === Tag.a && PROFILE.test(tree.brief(node, Attribute.href)) && isProfile(tree, node))
      return true;
  }
  return false;
}

/** A manual has links such as `user.html`, which are pages about a subject. */
const isProfile = (tree: Tree, link: number): boolean =>
  !/[a-z]\.(?!php|asp)[a-z]{2,4}(?:#|$)/.test(tree.brief(link, Attribute.href));

/** Counts the letters from a node up to the next edge of a block, and returns where that is. */
function lineFrom(tree: Tree, start: number): { letters: number; end: number } {
  let block = tree.parent(start);
  while (block > tree.body && !(traitsOf(tree.tag(block)) & BLOCK)) block = tree.parent(block);
  let letters = 0;
  let end = start;
  for (; end < tree.end(block) && end < start + NODES_AFTER; end++) {
    const tag = tree.tag(end);
    if (traitsOf(tag) & (BLOCK | NOT_CONTENT) || tag === Tag.br) break;
    letters += tree.letters(end);
  }
  return { letters, end };
}

/** Lists the text nodes of short lines. A few linked or bold words in a paragraph are not among them. */
function shortLines(tree: Tree, from: number, to: number): number[] {
  const texts: number[] = [];
  let prose = 0;
  let lineEnd = 0;
  for (let node = from; node < to && prose < MAX_PROSE_LETTERS && texts.length < MAX_TEXTS; node++) {
    const tag = tree.tag(node);
    if (traitsOf(tag) & (NOT_CONTENT | CODE | PREFORMATTED) || tag === Tag.nav || tag === Tag.figcaption)
      node = tree.end(node) - 1;
    if (!tree.letters(node) || tag !== TEXT || traitsOf(tree.tag(tree.parent(node))) & NOT_CONTENT) continue;
    const line = node < lineEnd ? { letters: 0, end: lineEnd } : lineFrom(tree, node);
    lineEnd = line.end;
    if (line.letters <= MAX_LINE_LETTERS) texts.push(node);
    else {
      prose += line.letters;
      node = line.end - 1;
    }
  }
  return texts;
}

/** A date with no prose after it is more likely the time of the request, or belongs to a listed item. */
function precedesProse(tree: Tree, line: number): boolean {
  for (let node = line + 1, end = Math.min(tree.size, line + NODES_AFTER); node < end; node++) {
    if (traitsOf(tree.tag(node)) & NOT_CONTENT || tree.tag(node) === Tag.footer) node = tree.end(node) - 1;
    else if (tree.letters(node) > MAX_LINE_LETTERS) return true;
  }
  return false;
}

function dateAt(tree: Tree, node: number, text: string): string | undefined {
  if (/\b(?:generated|today|now|served|rendered|joined|since|until|expires|deadline)\b/i.test(text)) return;
  const parent = tree.parent(node);
  const time = [parent, tree.parent(parent)].find((element) => tree.tag(element) === Tag.time);
  return (time && isoDate(tree.attribute(time, Attribute.datetime) ?? '')) || dateInText(text);
}

export function findByline(tree: Tree, heading: number): Byline {
  const after = shortLines(tree, tree.end(heading), Math.min(tree.size, tree.end(heading) + NODES_AFTER));
  // Before the heading, only what shares a near ancestor with it is about the page.
  const around = tree.parent(tree.parent(heading));
  const before = around > tree.body ? shortLines(tree, Math.max(around, heading - NODES_BEFORE), heading) : [];
  // Most pages mark no author, which one search of the source shows sooner than a look at each element.
  const source = tree.html.slice(
    Math.max(0, tree.from(before[0] ?? after[0] ?? 0) - 2000),
    tree.from(after.at(-1) ?? before.at(-1) ?? 0),
  );
  const mayBeMarked = AUTHOR_CLASS.test(source) || PROFILE.test(source);
  const authors: string[] = [];
  const dates: string[] = [];
  const texts = [...after.slice(0, 12), ...before, ...after.slice(12)];
  let followsLeadIn = false;
  for (let i = 0; i < texts.length; i++) {
    const node = texts[i] as number;
    if (!mayBeMarked && !followsLeadIn && !CLUE.test(tree.data(node))) continue;
    const text = collapse(tree.data(node));
    const last = i ? collapse(tree.data(texts[i - 1] as number)) : '';
    const rest = text.replace(LEAD_IN, '');
    const isLedIn = (rest !== text || followsLeadIn) && /^\P{Ll}|^\S+$/u.test(rest);
    const name = !authors.length && (isLedIn || (mayBeMarked && isMarkedAsAuthor(tree, node, heading))) && nameIn(rest);
    if (name) authors.push(name);
    // A sentence that mentions a day is not a dateline.
    const date =
      text.length < MAX_DATELINE && /\d/.test(text) && dateAt(tree, node, `${last.length < 12 ? last : ''} ${text}`);
    if (date && !dates.length && precedesProse(tree, node)) dates.push(date);
    followsLeadIn = text !== '' && rest === '';
  }
  return { author: authors[0] ? oneLine(authors[0]) : null, publishedAt: dates[0] ?? null };
}
