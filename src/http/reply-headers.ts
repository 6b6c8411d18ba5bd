import { parseWebUrl, type Reply } from '../model/index.js';

/** A page that waits longer than this before it refreshes is meant to be read, so it is not a redirect. */
const MAX_REFRESH_SECONDS = 5;
const LISTS = new Set([
  'connection',
  'content-length',
  'transfer-encoding',
  'content-encoding',
  'content-language',
  'cache-control',
  'link',
  'vary',
  'x-robots-tag',
]);

/** When a header is repeated, lists are joined, the last Content-Type wins as in browsers, and otherwise the first wins. */
export function headersByName(raw: string[]): Reply['headers'] {
  const headers: Reply['headers'] = {};
  for (let i = 0; i < raw.length; i += 2) {
    const name = (raw[i] ?? '').toLowerCase();
    const value = raw[i + 1] ?? '';
    const earlier = headers[name];
    if (!earlier) headers[name] = value;
    else if (LISTS.has(name)) headers[name] = `${earlier}, ${value}`;
    else if (name === 'content-type' && value.includes('/')) {
      const sameTypeWithCharset = earlier.toLowerCase().startsWith(`${value.toLowerCase()};`);
      if (!sameTypeWithCharset) headers[name] = value;
    }
  }
  return headers;
}

function resolveTarget(target: string | undefined, base: URL): string | null {
  if (!target) return null;
  // Each character of a header stands for one byte. Browsers escape those bytes without assuming an encoding.
  const escaped = target.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const url = parseWebUrl(escaped, base.href);
  if (!url) return null;
  url.hash = url.username = url.password = '';
  return url.href;
}

/** Returns the target of a 3xx reply's Location, or of a 2xx reply's Refresh if its delay is short. */
export function locationOf(status: number, headers: Reply['headers'], url: URL): string | null {
  if (status >= 300) return status < 400 && status !== 304 ? resolveTarget(headers.location, url) : null;
  if (!headers.refresh) return null;
  const match = /^([\d.]+)(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/i.exec(headers.refresh);
  if (!match || Number.parseFloat(match[1] ?? '') > MAX_REFRESH_SECONDS) return null;
  const target = resolveTarget(match[2] ?? match[3] ?? match[4], url);
  return target === resolveTarget(url.href, url) ? null : target;
}
