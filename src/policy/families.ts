import { Flag, pathStart, type UrlRecord } from '../model/index.js';

/*
 * An endless site cannot be told from a large one by its URLs, only by what they yield. So URLs of one shape form a
 * family, and a family that has stopped yielding new content, and links to new content, is closed. A page that yields
 * neither is called barren.
 */

export interface Family {
  /** The URL's own family, as a pattern: `/calendar?month=*`, or `/archive/#/#` where # stands for a number. */
  name: string;
  /** All the families under its path, such as those of a shop's every combination of filters. */
  path: string | undefined;
  /** Its parameters on any path, such as a session id. Without any, it is `ANY_PATH`. */
  parameters: string | undefined;
  /** The pages that it is compared with to see whether it says anything new. */
  peers: string;
  parameterCount: number;
  /** It holds an opaque token, and its name is the rest of the URL. */
  hasToken: boolean;
}

/** The widest family, for a site that repeats its pages under paths with no pattern. Only duplicates count against it. */
export const ANY_PATH = '/*';
const MAX_NAME_LENGTH = 400;

/** A value that no person chose: a long number, a UUID, or a run of mixed letters and digits. */
function isToken(value: string): boolean {
  if (value.length < 8) return false;
  if (/^\d{11,}$|^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$|^(?=.*\d)(?=.*[a-f])[\da-f]{8,}$/i.test(value)) return true;
  if (/^[a-z]{12,}$/.test(value)) return (value.match(/[aeiouy]/g)?.length ?? 0) <= value.length / 4;
  const changes = value.match(/[a-zA-Z](?=\d)|\d(?=[a-zA-Z])|[a-z](?=[A-Z])/g)?.length ?? 0;
  return /^[\w%=.+-]+$/.test(value) && changes >= Math.max(3, value.length / 4);
}

const numbersMasked = (path: string): string =>
  path.replace(/%[\dA-F]{2}|\d+/g, (found) => (found[0] === '%' ? found : '#'));

/** The family of a URL's key. Most pages have a name of their own, and no family. */
export function familyOf(key: string): Family | undefined {
  const start = pathStart(key);
  const mark = key.indexOf('?');
  const path = key.slice(start, mark < 0 ? undefined : mark);
  if (mark < 0 && !/[\d;]/.test(path) && (/\.\w+$/.test(path) || !/^\/[^/]+\/./.test(path))) return;
  const pairs = mark < 0 ? [] : key.slice(mark + 1).split('&');
  const nameOf = (pair: string): string => (pair.includes('=') ? pair.slice(0, pair.indexOf('=')) : '');
  const names = (list: string[]): string =>
    [...new Set(list.map((pair) => (pair.includes('=') ? `${numbersMasked(nameOf(pair))}=*` : '*')))].sort().join('&');
  const family = (name: string, more: Partial<Family>): Family => ({
    name: name.slice(0, MAX_NAME_LENGTH),
    path: more.path?.slice(0, MAX_NAME_LENGTH),
    parameters: more.parameters?.slice(0, MAX_NAME_LENGTH),
    peers: more.peers ?? name,
    parameterCount: pairs.length,
    hasToken: more.hasToken ?? false,
  });

  const tokenPairs = pairs.filter((pair) => isToken(pair.slice(pair.indexOf('=') + 1)));
  const pathWithoutTokens = path
    .replace(/(;\w+=)[^/;]{8,}/g, '$1*')
    .replace(/[^/;=~()]{8,}(?=[/;)]|$)/g, (part) => (!/\.\w{2,5}$/.test(part) && isToken(part) ? '*' : part));
  if (tokenPairs.length || pathWithoutTokens !== path) {
    const query = pairs.map((pair) => (tokenPairs.includes(pair) ? names([pair]) : pair)).join('&');
    const parameters = tokenPairs.length
      ? `*?${names(tokenPairs)}`
      : `${/[^/;]*\*/.exec(pathWithoutTokens)?.[0]} in any path`;
    const name = pathWithoutTokens + (query && `?${query}`);
    // The rest of such a URL may be endless too, as with a calendar that carries a session id.
    const wider = pairs.length > tokenPairs.length ? `${pathWithoutTokens}?*` : numbersMasked(pathWithoutTokens);
    return family(name, { parameters, path: wider === name ? undefined : wider, peers: wider, hasToken: true });
  }
  if (pairs.length) {
    const wider = `${numbersMasked(path)}?*`;
    return family(`${path}?${names(pairs)}`, { path: wider, parameters: `*?${names(pairs)}`, peers: wider });
  }
  const pattern = numbersMasked(path);
  const folder = /^\/[^/]+\/(?=.)/.exec(pattern)?.[0];
  const wider = folder && `${folder}*`;
  if (pattern === path && wider) return family(wider, { parameters: ANY_PATH });
  return family(pattern, { path: wider, parameters: ANY_PATH, peers: pattern });
}

export const familyNames = ({ name, path, parameters }: Family): string[] =>
  [name, path, parameters].filter((one) => one !== undefined);

export const trapDetail = (name: string): string => `URLs like \`${name}\` have stopped yielding new content`;

/** What has been learnt of one family on one host. */
export interface FamilyYield {
  /** Members that gave new content, or led to it. */
  yields: number;
  /** Members in a row that did not, and those of them that only showed another member of their path again. */
  barren: number;
  copies: number;
  /** Members that were fetched although a wider family was closed. */
  samples: number;
}

const MIN_BARREN_LIMIT = 100;
const MAX_BARREN_LIMIT = 400;
const MAX_COPIES = 100;
/** A family is watched more closely from this many barren members on. */
export const MIN_BARREN_TO_WATCH = 20;

export const isClosedByCopies = ({ copies }: FamilyYield): boolean => copies >= MAX_COPIES;
/** A copy under another token is strong evidence of a session id, so it counts as this many. */
export const TOKEN_COPY_WEIGHT = 12;

/** A family that has yielded much is given longer, since a real archive may have a gap. */
export const barrenLimit = ({ yields }: FamilyYield): number =>
  Math.min(MAX_BARREN_LIMIT, MIN_BARREN_LIMIT + 10 * yields);

export const isClosed = (family: FamilyYield): boolean =>
  isClosedByCopies(family) || family.barren >= barrenLimit(family);

interface Candidate {
  family: Family;
  own: FamilyYield;
  /** The closed one among its own family and the wider ones. */
  closed: FamilyYield & { name: string };
  /** The page that links to it gave nothing new either. */
  parentIsBarren: boolean;
  /** It only adds a parameter to that page's URL, as a further filter does. */
  narrowsParent: boolean;
}

/**
 * Whether a URL is fetched although one of its families is closed. The links of real pages are finite, so they are followed
 * unless they are known to show the same page again. Only barren pages that lead to more barren pages never end.
 */
export function admission({
  family,
  own,
  closed,
  parentIsBarren,
  narrowsParent,
}: Candidate): 'fetch' | 'sample' | 'refuse' {
  const copies = isClosedByCopies(closed);
  if (!copies && !parentIsBarren) return 'fetch';
  if (own === closed) return 'refuse';
  // Under a session id, the first URL of every page yields. Only a second yield shows that the parameter matters.
  if (own.yields >= (copies ? 2 : 1)) return 'fetch';
  if (!copies && (narrowsParent || family.hasToken || (!family.parameterCount && closed.name === ANY_PATH)))
    return 'refuse';
  return own.samples < (family.hasToken ? 2 : 2 + 2 * own.yields) ? 'sample' : 'refuse';
}

const EXEMPT = Flag.seed | Flag.enqueued | Flag.sitemap | Flag.admitted | Flag.wanted;

/** Only a URL that a link led to, and that has never been fetched, can be refused for its family. */
export const mayBeTrapped = ({ flags, visits, chain }: Pick<UrlRecord, 'flags' | 'visits' | 'chain'>): boolean =>
  !(flags & EXEMPT) && !visits && !chain;
