import type { Outcome } from '../../model/index.js';
import type { UrlFacts } from '../reports.js';
import { reasonOf } from './view.js';

type Finding = { outcome: Outcome; detail: string | null };

const LOGIN_ADVICE = 'if the page needs a login, give it in the credentials setting or use seine login';

const lowerFirst = (text: string): string => text.replace(/^[A-Z](?![A-Z])/, (letter) => letter.toLowerCase());
const unchanged = (detail: string): string => detail;
const answered = (detail: string): string => (detail.startsWith('HTTP') ? `the server answered ${detail}` : detail);

/** How each detail reads after "Not indexed:". Other outcomes keep their label in front. */
const WORDING: Partial<Record<Outcome, (detail: string) => string>> = {
  robots: unchanged,
  excluded: unchanged,
  'excluded-host': unchanged,
  'private-address': unchanged,
  deleted: unchanged,
  encrypted: unchanged,
  scanned: unchanged,
  'connection-reset': unchanged,
  'not-found': answered,
  'server-error': answered,
  'http-error': answered,
  'no-redirect-target': answered,
  forbidden: (detail) => `${answered(detail)}; ${LOGIN_ADVICE}`,
  'soft-404': (detail) => `it is a page for what does not exist: ${detail}`,
  wall: answered,
  empty: answered,
  'needs-javascript': (detail) => `it needs JavaScript: ${detail}`,
  unconfirmed: unchanged,
  'unsafe-link': unchanged,
  'sign-in': (detail) => `${detail}; ${LOGIN_ADVICE}`,
  noindex: (detail) => detail.replace(/says so$/, 'says noindex'),
  'not-processed': (detail) => `it was crawled only for its links, because ${detail}`,
  'unwanted-type': (detail) => `Seine does not read files of its type, ${detail}`,
  'too-many-hops': (detail) => `it is too many links away from a seed (${detail})`,
  'too-many-redirects': (detail) => `it leads through too many redirects (${detail})`,
  'redirect-loop': (detail) => `its redirects go round in a loop (${detail})`,
  'input-limit': (detail) => `the collection has all the URLs that it may take (${detail})`,
  trap: (detail) => `it looks like a crawler trap, because ${detail}`,
};

const OUT_OF_SCOPE = {
  host: "it is not in a seed's folder; --scope host would take it in",
  domain: "it is on another host of a seed's domain; --scope domain would take it in",
  any: "it is not in a seed's domain; to take it in, add its site as a seed",
};

function plainCause(finding: Finding, { widerScope }: UrlFacts): string {
  const { outcome, detail } = finding;
  if (outcome === 'out-of-scope') return OUT_OF_SCOPE[widerScope];
  if (outcome === 'repetitive')
    return 'it belongs to an endless family of URLs, and says nothing that the others do not';
  if (outcome === 'pending') return 'it is waiting to be fetched';
  return (detail && WORDING[outcome]?.(detail)) || lowerFirst(reasonOf(finding));
}

/** An outcome as a clause for a site owner. */
export function causeOf(finding: Finding, facts: UrlFacts, short: (url: string) => string): string {
  const { outcome, detail } = finding;
  const [target] = facts.targets;
  const end = facts.targets.at(-1);
  if (!target || !end) return plainCause(finding, facts);
  if (outcome === 'redirect') {
    const fate = end.documents ? 'which is indexed' : `which is not indexed either: ${plainCause(end, facts)}`;
    return `it redirects to ${short(end.url)}${detail ? ` (${detail})` : ''}, ${fate}`;
  }
  const fate = target.outcome === 'indexed' ? 'is indexed in its place' : 'was indexed in its place';
  if (outcome === 'duplicate')
    return `it ${detail ? 'has the same content as' : 'is an exact copy of'} ${short(target.url)}, which ${fate}`;
  if (outcome === 'canonical') return `its canonical link names ${short(target.url)}, which ${fate}`;
  return plainCause(finding, facts);
}
