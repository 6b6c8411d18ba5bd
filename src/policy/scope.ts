import { createRequire } from 'node:module';
import { hostOf, pathStart } from '../model/index.js';
import type { Settings } from '../settings/index.js';

/*
 * A collection may have a million seeds, so its scope is a stored set of strings, the roots. A URL is in scope when one
 * of its probes is a root. Every seed gives a root for each kind of scope, so the kind can change later.
 */

type Scope = Settings['scope'];

const BY_WIDTH: readonly Scope[] = ['prefix', 'host', 'domain', 'any'];

export const isNarrower = (a: Scope, b: Scope): boolean => BY_WIDTH.indexOf(a) < BY_WIDTH.indexOf(b);

const require = createRequire(import.meta.url);

/** A host and its `www` twin are one site, and ports 80 and 443 count as one. */
export const siteOf = (key: string): string => hostOf(key).replace(/^www\.|:(80|443)$/g, '');

function domainOf(key: string): string {
  const site = siteOf(key);
  if (/^(\[|[\d.]+(:|$))/.test(site)) return site;
  const { getDomain } = require('tldts') as typeof import('tldts');
  return getDomain(site, { allowPrivateDomains: true }) ?? site;
}

export const sameDomain = (a: string, b: string): boolean => siteOf(a) === siteOf(b) || domainOf(a) === domainOf(b);

function pathOf(key: string): string {
  const mark = key.search(/[?#]/);
  return key.slice(pathStart(key), mark < 0 ? undefined : mark);
}

/** A last segment with no extension is a folder. The digits of a version such as /3.12 are no extension. */
function folderOf(key: string): string {
  const path = pathOf(key);
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  const last = path.slice(folder.length);
  return !last || (/\.[a-z][a-z\d]*$/i.test(last) && !/\d\.x$/.test(last)) ? folder : `${path}/`;
}

export const siteRoots = (seedKey: string): string[] => [`host ${siteOf(seedKey)}`, `domain ${domainOf(seedKey)}`];

export const scopeRoots = (seedKey: string): string[] => [
  `prefix ${siteOf(seedKey)}${folderOf(seedKey)}`,
  ...siteRoots(seedKey),
];

export function scopeProbes(key: string, scope: Exclude<Scope, 'any'>): string[] {
  if (scope === 'domain') return [`domain ${domainOf(key)}`];
  const site = siteOf(key);
  if (scope === 'host') return [`host ${site}`];
  const path = `${pathOf(key)}/`;
  const probes: string[] = [];
  for (let slash = 0; slash >= 0; slash = path.indexOf('/', slash + 1)) {
    probes.push(`prefix ${site}${path.slice(0, slash + 1)}`);
  }
  return probes;
}

/** This root lets the crawler reach a host at a private address, because the operator named the host in a seed. */
export const trustRoot = (hostname: string): string => `trust ${hostname.replace(/^\[|\]$|\.+$/g, '')}`;

export const OUT_OF_SCOPE_DETAIL: Record<Exclude<Scope, 'any'>, string> = {
  prefix: "it is not in a seed's folder; --scope host, domain or any widens the crawl",
  host: "it is not on a seed's host; --scope domain or any widens the crawl",
  domain: "it is not in a seed's domain; --scope any widens the crawl",
};
