import {
  counted,
  DAY,
  docId,
  Flag,
  holdOf,
  hostOf,
  type Incident,
  isWebUrl,
  OUTCOMES,
  type UrlRecord,
  urlKey,
  type Verdict,
  waitsADay,
} from '../../model/index.js';
import { findTrap, parseRobots, type Rules, robotsAgents, trapDetail } from '../../policy/index.js';
import { CUSTOM_SINK, EMBEDDING_CONSUMER, type Settings, sinkNames } from '../../settings/index.js';
import { incidentView } from '../incident-view.js';
import type { UrlFacts, WayToUrl } from '../reports.js';
import { causeOf } from './cause.js';
import { isoTime, reasonOf } from './view.js';

const OUTCOMES_WITH_TARGET = ['redirect', 'duplicate', 'canonical'];

const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

function verdictOf(record: UrlRecord, cause: string, incident: Incident | undefined): string {
  const { outcome, detail, heldAt, fetchedAt } = record;
  if (outcome === 'sitemap') return sentence(`Read as a sitemap, not as a page${detail ? `: ${detail}` : ''}`);
  if (record.flags & Flag.sitemap) return sentence(`Seine looks for a sitemap here, but ${cause}`);
  if (!record.documents) return sentence(`Not indexed${outcome === 'pending' ? ' yet' : ''}: ${cause}`);
  if (outcome === 'indexed') return detail ? sentence(`Indexed, with a warning: ${detail}`) : 'Indexed.';
  const earlier = `Indexed as it was${fetchedAt === null ? '' : ` on ${isoTime(fetchedAt)?.slice(0, 10)}`}.`;
  if (outcome === 'pending') return `${earlier} It is waiting to be fetched again.`;
  if (heldAt === null && outcome === 'unconfirmed')
    return `${earlier} Its new text has been accepted, and its next visit stores it.`;
  if (heldAt === null) return `${earlier} Its last visit failed, which is no reason to delete it: ${sentence(cause)}`;
  return `${earlier} Its document is held, because ${sentence(cause)} ${nextStepOfHold(record, incident)}`;
}

const whySkipped = ({ fetchedAt }: UrlRecord): string =>
  `Its last visit made no request, because its sitemap's lastmod has proved reliable and has not changed since the page ` +
  `was fetched on ${isoTime(fetchedAt)?.slice(0, 10)}. seine urls --url URL --fetch-first fetches it anyway.`;

/** The incident that a URL belongs to. Those with an uncommon cause are counted with the largest of their host. */
function incidentOf(record: UrlRecord | undefined, { incidents }: UrlFacts): Incident | undefined {
  const hold = record && holdOf(record);
  if (hold?.stage === 'incident') return incidents.find(({ cause }) => cause === hold.cause) ?? incidents[0];
  return record?.documents && record.lane !== null ? incidents.find(({ cause }) => cause === 'down') : undefined;
}

/** What will become of a held document that is in no incident. */
function nextStepOfHold(record: UrlRecord, incident: Incident | undefined): string {
  const hold = holdOf(record);
  if (incident) return '';
  if (hold?.stage === 'kept') return 'It stays until the page is back, or until seine urls --release deletes it.';
  const after =
    hold?.stage === 'approved' && waitsADay(hold) ? ` after ${isoTime(hold.since + DAY)?.slice(0, 16)}Z` : '';
  const check = hold?.stage === 'approved' ? '' : 'the site has proved healthy and ';
  return `That takes effect once ${check}a visit${after} finds the same, or at once with seine urls --release.`;
}

function originOf(record: UrlRecord, { referrers }: WayToUrl, short: (url: string) => string): string {
  const { page, sitemap } = referrers;
  if (record.flags & Flag.pushed) return 'Its content was pushed.';
  if (!page && !sitemap) {
    if (record.flags & Flag.sitemap) return '';
    if (record.flags & Flag.seed) return 'It is a seed.';
    if (record.flags & Flag.enqueued) return 'It was enqueued.';
    return record.parentId === null ? '' : 'No page links to it any more, and no sitemap lists it.';
  }
  const listed = sitemap ? `Listed in the sitemap ${short(sitemap.url)}. ` : '';
  if (!page) return record.flags & Flag.sitemap ? listed : `${listed}No page links to it.`;
  const distance = record.hops && page.id === record.parentId ? `, ${counted(record.hops, 'hop')} from the seed` : '';
  const redirected = page.outcome === 'redirect-loop' || (page.outcome === 'redirect' && page.target === record.key);
  return `${listed}${redirected ? 'Reached by a redirect from' : 'Linked from'} ${short(page.url)}${distance}.`;
}

/** Why a URL that the rules allow has not been found. */
function unseen(url: string, rules: Rules, queued: number): string[] {
  const unprocessed = rules.unprocessed(url, 0);
  const sitemaps = rules.readsSitemaps ? ', and no sitemap lists it' : '';
  return [
    'Not indexed: Seine has not seen it.',
    rules.settings.bulk
      ? 'It is not a seed, and a bulk job follows no links.'
      : `No link that Seine has followed leads to it${sitemaps}.`,
    queued && !rules.settings.bulk
      ? `It may yet be found: its host has ${counted(queued, 'URL')} waiting to be fetched.`
      : '',
    unprocessed
      ? sentence(`It would be crawled only for its links, because ${unprocessed}`)
      : 'The rules allow it, and seine enqueue adds it.',
  ];
}

/** Why the robots.txt that was last fetched refuses a URL, if it does. */
export function robotsRefusal(url: string, robots: UrlFacts['robots'], settings: Settings): Verdict | undefined {
  if (robots === undefined || !settings.obeyRobots) return;
  const { allowed, rule } = parseRobots(Buffer.from(robots, 'base64'), robotsAgents(settings)).check(url);
  return allowed ? undefined : { outcome: 'robots', detail: rule };
}

/** Why a URL that no page has led to would be refused, if it would. */
function predictRefusal(url: string, facts: UrlFacts, rules: Rules): Verdict | undefined {
  const refusal = rules.refusal({ url, host: hostOf(urlKey(url)), hops: 0, flags: 0 }, facts.inScope);
  if (!refusal && facts.closedFamily) return { outcome: 'trap', detail: trapDetail(facts.closedFamily) };
  return refusal ?? robotsRefusal(url, facts.robots, rules.settings);
}

/** Why a URL is or is not indexed, in sentences for a site owner, with the facts behind them. */
export function explain(url: string, facts: UrlFacts & WayToUrl, rules: Rules) {
  const { record, host, ancestors, targets, visits } = facts;
  const sinks = sinkNames(rules.settings);
  const rejections = facts.rejections.filter(
    ({ consumer }) =>
      sinks.includes(consumer) ||
      consumer.startsWith(CUSTOM_SINK) ||
      (consumer === EMBEDDING_CONSUMER && rules.settings.embeddings.url),
  );
  const origin = isWebUrl(url) ? `${new URL(url).origin}/` : undefined;
  const short = (other: string): string =>
    origin && other.startsWith(origin) ? other.slice(origin.length - 1) : other;
  const verdict = record ?? (isWebUrl(url) ? predictRefusal(url, facts, rules) : undefined);
  const cause = verdict && causeOf(verdict, facts, short);
  const incident = incidentOf(record, facts);
  const view = incident ? incidentView(incident) : null;
  const sentences: string[] = [];
  if (record) sentences.push(verdictOf(record, cause ?? '', incident), originOf(record, facts, short));
  else if (cause) sentences.push(sentence(`Not indexed: ${cause}`), 'Seine has not seen a link to it.');
  else if (!isWebUrl(url))
    sentences.push('Not indexed: it is not a web address, and no content has been pushed under it.');
  else sentences.push(...unseen(url, rules, host?.pending ?? 0));
  if (record?.outcome === 'indexed' && record.flags & Flag.skipped) sentences.push(whySkipped(record));
  if (view)
    sentences.push(`It is part of an incident: ${view.message} If the change is meant, accept it with: ${view.accept}`);
  const isForcible =
    record?.outcome === 'repetitive' ||
    record?.outcome === 'unsafe-link' ||
    (verdict?.outcome === 'trap' && !findTrap(url));
  if (isForcible)
    sentences.push(
      record ? 'seine urls --url URL --fetch-first fetches and indexes it anyway.' : 'seine enqueue adds it anyway.',
    );
  if (record && record.flags & Flag.shell && record.outcome !== 'needs-javascript')
    sentences.push('It may need JavaScript for more of its text, which takes Chromium and --render auto.');
  if (record?.lane != null && host && host.health !== 'ok')
    sentences.push(
      sentence(`Its host ${host.health === 'dead' ? 'is down' : 'has asked for a pause'}: ${host.reason}`),
    );
  for (const { consumer, reason } of rejections)
    sentences.push(
      sentence(
        consumer === EMBEDDING_CONSUMER
          ? `The embeddings endpoint refused a passage of it: ${reason}`
          : `The sink ${consumer} refused its document: ${reason}`,
      ),
    );

  return {
    url: record?.url ?? url,
    id: docId(urlKey(url)),
    known: record !== undefined,
    indexed: (record?.documents ?? 0) > 0,
    /** For a URL never seen, the outcome that the rules would give it; null if they allow it. */
    outcome: verdict?.outcome ?? null,
    group: verdict ? OUTCOMES[verdict.outcome].group : null,
    rule: verdict?.detail ?? null,
    explanation: sentences
      .map((one) => one.trim())
      .filter(Boolean)
      .join(' '),
    hops: record?.hops ?? null,
    /** From a seed or a sitemap to the URL itself. */
    path: record ? [...ancestors, record].map((step) => step.url) : [],
    target: record && OUTCOMES_WITH_TARGET.includes(record.outcome) ? (targets.at(-1)?.url ?? null) : null,
    visits: visits.map((visit) => ({
      ...visit,
      at: isoTime(visit.at),
      changed: visit.changed === 1,
      reason: reasonOf(visit),
    })),
    held: record?.heldAt != null,
    incident: view,
    queued: record?.lane != null,
    /** When it is due, for a crawler that stays up. If it is queued, the earliest that its host may be asked. */
    nextVisit: isoTime(record?.lane != null ? Math.max(Date.now(), host?.nextAt ?? 0) : (record?.dueAt ?? null)),
    rejections: rejections.map(({ consumer, reason, at }) => ({ sink: consumer, reason, at: isoTime(at) })),
  };
}

export type Explanation = ReturnType<typeof explain>;
