import { decodeBuffer } from 'encoding-sniffer';
import { isWebUrl } from '../model/index.js';
import { productToken } from './robots-agent.js';
import { matchesPath, normalizePath, type PathPattern, parsePattern } from './robots-pattern.js';

/** RFC 9309 asks for at least 500 KiB. */
export const MAX_ROBOTS_BYTES = 512 * 1024;
const MAX_QUOTED = 200;
const MAX_SITEMAPS = 500;

export interface Robots {
  /** `url` is absolute. `rule` is the reason, in words for a site owner. */
  check(url: string): { allowed: boolean; rule: string };
  /** The delay is in milliseconds. */
  crawlDelay: number | null;
  /** The URLs are as the file writes them, so they may be relative. */
  sitemaps: string[];
}

interface Rule {
  allowed: boolean;
  pattern: PathPattern;
  line: number;
  text: string;
}

/** A group merges every part of the file that names one agent. */
interface Group {
  rules: Rule[];
  crawlDelay: number | null;
}

/** Obvious misspellings are accepted, because a site that wrote `Dissallow` wants to be left alone. */
const FIELDS = [
  ['agent', 'user[-_ ]?agent'],
  ['allow', 'allow'],
  ['disallow', 'd[ie]s{1,2}al{1,2}[oa]w|diasllow'],
  ['delay', 'crawl[-_ ]?delay'],
  ['sitemap', 'site-?map'],
] as const;
const FIELD = new RegExp(`^(?:${FIELDS.map(([, spelling]) => `(${spelling})`).join('|')})(?:\\s*:|\\s)`, 'i');

/** A substring would keep the whole file in memory for as long as its rules are cached. */
const copy = (text: string): string => Buffer.from(text).toString();

function* directives(bytes: Uint8Array) {
  const source = Buffer.from(bytes.subarray(0, MAX_ROBOTS_BYTES));
  const lines = decodeBuffer(source, { transportLayerEncodingLabel: 'utf-8' }).split(/\r\n?|\n/);
  // The last line of a truncated file is dropped, because half of a rule would cover more than its author meant.
  if (bytes.length >= MAX_ROBOTS_BYTES) lines.pop();
  for (const [index, line] of lines.entries()) {
    const text = (line.split('#', 1)[0] ?? '').trim();
    const found = FIELD.exec(text);
    if (!found) continue;
    const field = FIELDS.find((_, group) => found[group + 1])?.[0];
    const own = copy(text);
    yield { field, value: own.slice(found[0].length).trim(), line: index + 1, text: own };
  }
}

function decide(rules: Rule[], url: string): ReturnType<Robots['check']> {
  if (rules.length > 0) {
    // Unlike `search`, the serialised URL keeps a `?` that has nothing after it.
    const { href, protocol } = new URL(url);
    const path = normalizePath(href.slice(href.indexOf('/', protocol.length + 2)).split('#', 1)[0] ?? '');
    if (path === '/robots.txt') return { allowed: true, rule: 'robots.txt itself is always allowed' };
    const rule = rules.find(({ pattern }) => matchesPath(pattern, path));
    if (rule) {
      const quoted = rule.text.length > MAX_QUOTED ? `${rule.text.slice(0, MAX_QUOTED)}…` : rule.text;
      return { allowed: rule.allowed, rule: `robots.txt line ${rule.line}, \`${quoted}\`` };
    }
  }
  return { allowed: true, rule: 'no rule in robots.txt matches' };
}

/** Reads the rules for the first of `agents` that the file names, or else those for `*`. No input makes it throw. */
export function parseRobots(bytes: Uint8Array, agents: string[]): Robots {
  const names = [...agents.map(productToken).filter(Boolean), '*'];
  const groups = new Map<string, Group>();
  const sitemaps = new Set<string>();
  const current = new Set<Group>();
  // Only a rule ends a run of User-agent lines, because other records must not split a group (RFC 9309, 2.2.4).
  let afterRule = false;

  for (const { field, value, line, text } of directives(bytes)) {
    if (field === 'agent') {
      if (afterRule) current.clear();
      afterRule = false;
      const name = productToken(value);
      if (!names.includes(name)) continue;
      const group = groups.get(name) ?? { rules: [], crawlDelay: null };
      groups.set(name, group);
      current.add(group);
    } else if (field === 'sitemap') {
      if (value) sitemaps.add(value);
    } else if (field === 'delay') {
      const ms = Math.round(Number.parseFloat(value.replace(',', '.')) * 1000);
      if (Number.isFinite(ms) && ms >= 0) for (const group of current) group.crawlDelay ??= ms;
    } else {
      afterRule = true;
      if (!value || current.size === 0) continue;
      const rule = { allowed: field === 'allow', pattern: parsePattern(value), line, text };
      for (const group of current) group.rules.push(rule);
    }
  }

  const { rules = [], crawlDelay = null } = names.map((name) => groups.get(name)).find(Boolean) ?? {};
  // The longest pattern decides and Allow wins a tie, so after this sort the first match decides.
  rules.sort((a, b) => b.pattern.length - a.pattern.length || Number(b.allowed) - Number(a.allowed));
  return { check: decide.bind(null, rules), crawlDelay, sitemaps: [...sitemaps] };
}

export const sitemapUrls = ({ sitemaps }: Robots, origin: string): string[] =>
  sitemaps
    .slice(0, MAX_SITEMAPS)
    .flatMap((written) => URL.parse(written, origin)?.href ?? [])
    .filter(isWebUrl);
