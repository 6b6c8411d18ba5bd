import { LRUCache } from 'lru-cache';
import { Cookie, defaultPath, pathMatch } from 'tough-cookie';
import { bareHost, privateKind } from '../policy/index.js';
import { siteOf } from './site.js';

interface Stored {
  name: string;
  /** As it is sent: name=value, or a bare value. */
  pair: string;
  domain: string;
  hostOnly: boolean;
  path: string;
  secure: boolean;
  /** It was set over https. */
  encrypted: boolean;
  /** It was set over https in answer to credentials, so it may be as good as they are, even without `Secure`. */
  confidential: boolean;
  expires: number;
}

const COOKIE_BYTES = 4096;
const SITE_COOKIES = 180;
const SITE_BYTES = 32 * 1024;
const ALL_BYTES = 32 * 2 ** 20;
/** Roughly what a stored cookie takes besides its text. */
const OVERHEAD = 200;

const textSize = (cookies: Stored[]) => cookies.reduce((sum, { pair, path }) => sum + pair.length + path.length, 0);
const isSecure = (url: URL, host: string) =>
  url.protocol === 'https:' || /(^|\.)localhost$/.test(host) || privateKind(host) === 'loopback';

function parse(line: string, url: URL, host: string, site: string, confidential: boolean): Stored | undefined {
  const cookie = Cookie.parse(line, { loose: true });
  if (!cookie || (!cookie.key && !cookie.value)) return undefined;
  const pair = cookie.key ? `${cookie.key}=${cookie.value}` : cookie.value;
  if (pair.length > COOKIE_BYTES || /[^\t\x20-\x7e\x80-\xff]/.test(pair)) return undefined;
  const domain = cookie.domain || host;
  const shared = host.endsWith(`.${domain}`) && domain.length >= site.length;
  if ((domain !== host && !shared) || (cookie.secure && !isSecure(url, host))) return undefined;
  return {
    name: cookie.key,
    pair,
    domain,
    hostOnly: !cookie.domain,
    path: cookie.path || defaultPath(url.pathname),
    secure: cookie.secure,
    encrypted: url.protocol === 'https:',
    confidential,
    expires: cookie.expiryTime(new Date()) ?? Infinity,
  };
}

/**
 * Cookies by site (registrable domain), as RFC 6265 has them. tough-cookie's own jar has no bounds; here a site loses
 * its oldest cookies, and the jar its least recently visited sites.
 */
export class CookieJar {
  readonly #sites = new LRUCache<string, Stored[]>({
    maxSize: ALL_BYTES,
    sizeCalculation: (cookies) => textSize(cookies) + (cookies.length + 1) * OVERHEAD,
  });
  #anyConfidential = false;

  /** The Cookie header for a URL; empty if there is none. */
  header(url: URL, withConfidential: boolean): string {
    return this.#matching(url)
      .filter(({ confidential }) => withConfidential || !confidential)
      .sort((a, b) => b.path.length - a.path.length)
      .map(({ pair }) => pair)
      .join('; ');
  }

  holdsConfidential(url: URL): boolean {
    return this.#anyConfidential && this.#matching(url).some(({ confidential }) => confidential);
  }

  #matching(url: URL): Stored[] {
    const host = bareHost(url.hostname);
    const now = Date.now();
    return (this.#sites.get(siteOf(host)) ?? []).filter(
      ({ domain, hostOnly, path, secure, encrypted, expires }) =>
        (host === domain || (!hostOnly && host.endsWith(`.${domain}`))) &&
        pathMatch(url.pathname, path) &&
        expires > now &&
        // Loopback counts as secure only for a cookie that came in clear itself.
        (!secure || (encrypted ? url.protocol === 'https:' : isSecure(url, host))),
    );
  }

  /** Takes Set-Cookie values, dropping those that a browser would, and tells whether later requests will differ. */
  store(url: URL, lines: string[], confidential: boolean): boolean {
    this.#anyConfidential ||= confidential;
    const host = bareHost(url.hostname);
    const site = siteOf(host);
    const now = Date.now();
    const cookies = (this.#sites.get(site) ?? []).filter(({ expires }) => expires > now);
    let changed = false;
    for (const line of lines.slice(-SITE_COOKIES)) {
      const cookie = parse(line, url, host, site, confidential);
      if (!cookie) continue;
      const at = cookies.findIndex(
        (c) => c.name === cookie.name && c.domain === cookie.domain && c.path === cookie.path,
      );
      const live = cookie.expires > Date.now();
      changed ||= cookies[at]?.pair !== (live ? cookie.pair : undefined);
      if (at >= 0) cookies.splice(at, 1, ...(live ? [cookie] : []));
      else if (live) cookies.push(cookie);
    }
    while (cookies.length > SITE_COOKIES || textSize(cookies) > SITE_BYTES) cookies.shift();
    if (cookies.length > 0) this.#sites.set(site, cookies);
    else this.#sites.delete(site);
    return changed;
  }
}
