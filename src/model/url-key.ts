import { hash } from 'node:crypto';
import { hashRouteOf } from './hash-route.js';

export const MAX_URL_LENGTH = 2048;

const TRACKING =
  /^(utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid|igshid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(tc|sc|fp)|(pk|mtm)_(campaign|kwd|source|medium|content))(=|$)/i;
// Names such as `sid` and `sessionid` also number real things, so only a long value counts as a session.
const SESSION =
  /^((jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=|sess(ion)?_?id=[^&]{16}|sid=[\da-f]{26,}$)/i;
const PATH_SESSION = /;(jsessionid|phpsessid|sessionid)=[^/;]*|\/\((?:[A-Z]\([\w-]{20,}\))+\)(?=[/;])/gi;
const NEEDS_NORMALIZING = /[?;%(@#]|\.[/:]/;

/** Gives each escape one spelling, with unreserved characters decoded and all other escapes in capitals. */
const normalizeEscapes = (text: string): string =>
  text.replace(/%([\da-f]{2})?/gi, (found, hex: string | undefined) => {
    if (!hex) return '%25';
    const character = String.fromCharCode(Number.parseInt(hex, 16));
    return /[\w.~-]/.test(character) ? character : found.toUpperCase();
  });

/**
 * Returns the identity of a serialised URL: two URLs with the same key are the same page. A key is never requested.
 * It has no fragment, unless that is a hash route.
 * Keys start with the origin, so a host's records are stored together.
 */
export function urlKey(href: string): string {
  let key = href;
  if (NEEDS_NORMALIZING.test(href)) {
    const url = new URL(href);
    const route = isWebUrl(href) ? hashRouteOf(url.hash) : '';
    url.hash = url.username = url.password = '';
    if (isWebUrl(href)) {
      url.hostname = url.hostname.replace(/\.+$/, '');
      url.pathname = normalizeEscapes(url.pathname).replace(PATH_SESSION, '');
      const pairs = normalizeEscapes(url.search.slice(1)).split('&');
      const query = pairs.filter((pair) => pair && !TRACKING.test(pair) && !SESSION.test(pair)).join('&');
      url.search = query && `?${query}`;
    }
    key = url.href + normalizeEscapes(route);
  }
  return key.length > MAX_URL_LENGTH ? `${key.slice(0, MAX_URL_LENGTH)}#${docId(key)}` : key;
}

/** People type /städte and /my files as the address bar shows them, but stored URLs are percent-encoded. */
export const percentEncode = (text: string): string =>
  text.replace(/[^!-~]+/gu, (run) => (/\p{Cs}/u.test(run) ? run : encodeURI(run)));

export const isWebUrl = (href: string): boolean => href.startsWith('http://') || href.startsWith('https://');

/** Returns null for anything but an http or https URL. */
export function parseWebUrl(text: string, base?: string): URL | null {
  const url = URL.parse(text, base);
  return url && isWebUrl(url.href) ? url : null;
}

export const withoutQuery = (url: string): string => url.split('?', 1)[0] ?? '';

/** The offset of a web URL's path. The search starts past the slashes of `https://`. */
export const pathStart = (url: string): number => url.indexOf('/', 8);

export const isSiteRoot = (url: string): boolean => pathStart(url) === url.length - 1;

/** Politeness and leases apply to a host, which is the host name with its port unless the port is the default. */
export const hostOf = (key: string): string =>
  isWebUrl(key) ? (key.split('/', 3)[2] ?? '').slice(0, 300) : key.slice(0, key.indexOf(':') + 1);

/** A URL has the same Doc ID in every collection and copy, so sending a document twice is harmless. */
export const docId = (key: string): string => hash('sha256', key).slice(0, 24);

export function documentIds(key: string, count: number): string[] {
  const id = count ? docId(key) : '';
  return Array.from({ length: count }, (_, i) => (i ? `${id}-${i + 1}` : id));
}

/** A sitemap has its own key, so that its record is separate from that of a page at the same URL. */
export const sitemapKey = (href: string): string => `sitemap:${urlKey(href)}`;
