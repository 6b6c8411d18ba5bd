/*
 * The text of a link is indexed with the page that has the link, under hashes of the page and the anchor that it leads
 * to. So it appears and disappears with its own page, in any order of crawling, and no other document is written.
 */

import { unescape as percentDecode } from 'node:querystring';
import { asBuffer } from '../../model/index.js';

/** A target is five bytes of the page's hash and two of the anchor's. */
export const TARGET_BYTES = 7;
const MAX_LABEL_BYTES = 200;
const MAX_LINKS = 5000;

const code = (character: string): number => character.charCodeAt(0);
const [OPEN, CLOSE, BACKSLASH, PARENTHESIS, END_PARENTHESIS, HASH, SLASH, COLON, BANG, PERCENT] = [
  ...'[]\\()#/:!%',
].map(code);
const INDEX_PAGES = ['/index.html', '/index.htm', '/index.php'].map((name) => Buffer.from(name));

function endsWith(bytes: Uint8Array, end: number, suffix: Uint8Array): boolean {
  for (let back = 1; back <= suffix.length; back++)
    if (bytes[end - back] !== suffix[suffix.length - back]) return false;
  return true;
}

/** Leaves out the scheme, a folder's slash or index page, and Markdown's escapes, in which spellings of a URL differ. */
function hashOfPage(bytes: Uint8Array, from: number, to: number): number {
  let end = to;
  for (const name of INDEX_PAGES) if (endsWith(bytes, to, name)) end -= name.length;
  if (bytes[end - 1] === SLASH) end--;
  let at = from;
  while (at < end && bytes[at] !== COLON) at++;
  let low = 0x811c9dc5 | 0;
  for (; at < end; at++) if (bytes[at] !== BACKSLASH) low = Math.imul(low ^ bytes[at]!, 0x01000193);
  // The last bytes give eight more bits at little cost.
  let high = 0;
  for (let back = end - 1, taken = 0; back > from && taken < 12; back--) {
    if (bytes[back] === BACKSLASH) continue;
    high = Math.imul(high + bytes[back]!, 0x9e3779b1);
    taken++;
  }
  return (high >>> 24) * 2 ** 32 + (low >>> 0);
}

function hashOfAnchor(bytes: Uint8Array, from: number, to: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = from; at < to; at++) if (bytes[at] !== BACKSLASH) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
  return from < to ? (hash ^ (hash >>> 16)) & 0xffff || 1 : 0;
}

export function pageHash(url: string): number {
  const bytes = Buffer.from(url);
  return hashOfPage(bytes, 0, bytes.length);
}

export function anchorHash(anchor: string | null): number {
  const bytes = Buffer.from(anchor ?? '');
  return hashOfAnchor(bytes, 0, bytes.length);
}

export interface Link {
  /** The offsets of its text in the Markdown. */
  start: number;
  end: number;
  page: number;
  anchor: number;
}

/** The inline links of Markdown as Seine writes it, with absolute destinations. */
export function linksIn(markdown: Uint8Array): Link[] {
  const links: Link[] = [];
  const { length } = markdown;
  for (let at = 0, start = -1; at < length && links.length < MAX_LINKS; at++) {
    const byte = markdown[at]!;
    if (byte < OPEN! || byte > CLOSE!) continue;
    if (byte === BACKSLASH) at++;
    else if (byte === OPEN) start = markdown[at - 1] === BANG ? -1 : at + 1;
    else if (start >= 0 && markdown[at + 1] === PARENTHESIS) {
      const end = at;
      let fragment = 0;
      let isEncoded = false;
      for (at += 2; at < length && markdown[at] !== END_PARENTHESIS && markdown[at]! > 32; at++) {
        if (markdown[at] === BACKSLASH) at++;
        else if (markdown[at] === HASH) fragment ||= at;
        else if (fragment && markdown[at] === PERCENT) isEncoded = true;
      }
      if (markdown[at] === END_PARENTHESIS && end - start <= MAX_LABEL_BYTES) {
        const anchor = isEncoded
          ? anchorHash(percentDecode(asBuffer(markdown).toString('utf8', fragment + 1, at)))
          : fragment && hashOfAnchor(markdown, fragment + 1, at);
        links.push({ start, end, page: hashOfPage(markdown, end + 2, fragment || at), anchor });
      }
      start = -1;
    }
  }
  return links;
}

export const pageAt = (bytes: Uint8Array, at: number): number =>
  ((bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0) +
  bytes[at + 4]! * 2 ** 32;

export const anchorAt = (bytes: Uint8Array, at: number): number => bytes[at + 5]! | (bytes[at + 6]! << 8);
