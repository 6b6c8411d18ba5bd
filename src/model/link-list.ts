/*
 * A link list is all the links of one page, packed into one buffer so that it passes between threads without a copy.
 * It starts with 32-bit numbers: a header, each link's target hash and the end of its line, and the hashes of the page's
 * anchors. Then comes a line of UTF-8 for each link, with its text, rel, fragment and URL between tabs. The links around
 * the content come first, and those within it last. `extract/html/kernel/link-list.ts` writes the same layout.
 */

import { unescape as percentDecode } from 'node:querystring';
import { hashRouteOf } from './hash-route.js';
import { asBuffer } from './packed-content.js';
import { parseWebUrl, urlKey } from './url-key.js';

export type LinkList = Uint8Array;

export interface PageLink {
  text: string;
  rel: string;
  /** As the page wrote it, without the `#`. */
  fragment: string;
  /** It is an absolute http(s) URL, whose only fragment can be a hash route. */
  url: string;
}

/** The `rel` of an index's entries. They are no pages, but pruning would forget them while the index answers 304. */
export const CHILD_SITEMAP = 'child-sitemap';

/** The header holds the counts of all links, of those around the content and of anchors, and then `linkedLength`. */
const LINK_HEADER = 4;
/** This count of anchors says that they are not known, as in a PDF. */
const UNKNOWN = -1;
const MAX_LINK_TEXT = 200;

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** Spellings of a URL that have one key have one hash. A hash only narrows a search, so collisions do no harm. */
export const targetHash = (url: string): number => keyHash(urlKey(url));
export const keyHash = (key: string): number => {
  const hash = hashOf(key);
  return hash ^ (hash >>> 15);
};

/** The hashes of the names that a fragment may mean. A browser tries it as written, and then decoded. */
export const anchorHashes = (fragment: string): number[] => [hashOf(fragment), hashOf(percentDecode(fragment))];

/** Reads 32-bit numbers from bytes that may lie at any offset. */
export const numbersOf = (bytes: Uint8Array | null): Int32Array => new Int32Array(new Uint8Array(bytes ?? []).buffer);

export function openLinkList(list: LinkList) {
  const bytes = list.byteOffset % 4 ? new Uint8Array(list) : list;
  const numbers = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  const [count = 0, around = 0, anchors = 0, linkedLength = 0] = numbers.subarray(0, LINK_HEADER);
  const anchorsAt = LINK_HEADER + 2 * count;
  const linesAt = 4 * (anchorsAt + Math.max(0, anchors));
  const startOf = (link: number): number => linesAt + (link ? (numbers[LINK_HEADER + 2 * link - 1] as number) : 0);
  return {
    count,
    /** The first so many links lie outside the content. */
    around,
    /** The length of all link text in the content, with repeats, from which search tells a listing. */
    linkedLength,
    anchors: anchors === UNKNOWN ? null : bytes.subarray(4 * anchorsAt, linesAt),
    targetOf: (link: number): number => numbers[LINK_HEADER + 2 * link] as number,
    lines: (from: number, to: number): Uint8Array => bytes.subarray(startOf(from), startOf(to)),
  };
}

export function parseLinks(lines: Uint8Array): PageLink[] {
  return asBuffer(lines)
    .toString()
    .split('\n')
    .slice(0, -1)
    .map((line) => {
      const [text = '', rel = '', fragment = '', url = ''] = line.split('\t');
      return { text, rel, fragment, url };
    });
}

const field = (text: string): string => text.replace(/[\s\0]+/g, ' ').trim();

function pack(links: PageLink[], around: number, anchors: Uint8Array | null, linkedLength: number): LinkList {
  const lines = links.map(({ text, rel, fragment, url }) => `${text}\t${rel}\t${fragment}\t${url}\n`);
  const numbers = [links.length, around, anchors ? anchors.length / 4 : UNKNOWN, linkedLength];
  let end = 0;
  links.forEach(({ url }, at) => {
    end += Buffer.byteLength(lines[at] as string);
    numbers.push(targetHash(url), end);
  });
  const linesAt = 4 * numbers.length + (anchors?.length ?? 0);
  const list = Buffer.allocUnsafeSlow(linesAt + end);
  new Int32Array(list.buffer, 0, numbers.length).set(numbers);
  list.set(anchors ?? [], 4 * numbers.length);
  list.write(lines.join(''), linesAt);
  return list;
}

/** Packs the links of a file that is not HTML. All of them count as content. */
export function packLinks(links: (Partial<PageLink> & { url: string })[]): LinkList {
  const distinct = new Map<string, PageLink>();
  let linkedLength = 0;
  for (const { text = '', rel = '', fragment = '', url } of links) {
    const link = { text: field(text).slice(0, MAX_LINK_TEXT), rel, fragment: field(fragment), url };
    linkedLength += link.text.length;
    distinct.set(`${link.text}\t${url}#${fragment}`, link);
  }
  return pack([...distinct.values()], 0, null, linkedLength);
}

/** On a rendered page, a link to a hash route leads to a page of its own. */
export function withHashRoutes(list: LinkList): LinkList {
  const { count, around, anchors, linkedLength, lines } = openLinkList(list);
  const links = parseLinks(lines(0, count)).map((link) => {
    const route = hashRouteOf(`#${link.fragment}`);
    return route ? { ...link, url: new URL(route, link.url).href, fragment: link.fragment.slice(route.length) } : link;
  });
  return pack(links, around, anchors, linkedLength);
}

/** Adds the target of a slow meta refresh, which is followed like a link and so must keep its record from pruning. */
export function withRefresh(list: LinkList, url: string): LinkList {
  const { count, around, anchors, linkedLength, lines } = openLinkList(list);
  const links = [{ text: '', rel: 'refresh', fragment: '', url }, ...parseLinks(lines(0, count))];
  return pack(links, around + 1, anchors, linkedLength);
}

const INLINE_LINK = /\\.|(!?)\[((?:\\.|[^[\]\\]){0,1000})\]\((https?:(?:\\.|[^\s\\)]){1,4000})\)/g;
const unescaped = (text: string): string => text.replace(/\\(.)/g, '$1');

/** The links of a document that came without its page, as a pushed or a replicated one does. */
export function linksOfMarkdown(markdown: string): LinkList {
  const links: Omit<PageLink, 'rel'>[] = [];
  for (const [, isImage, label = '', destination] of markdown.matchAll(INLINE_LINK)) {
    const url = destination && !isImage && parseWebUrl(unescaped(destination));
    if (!url) continue;
    const fragment = url.hash.slice(1);
    url.hash = '';
    links.push({ text: label.replace(/\\(.)|[*`]/g, '$1'), fragment, url: url.href });
  }
  return packLinks(links);
}
