import { fileLimit, wantsType } from '../../extract/index.js';
import {
  clock,
  type Exchange,
  Flag,
  Lane,
  type Observation,
  type Reply,
  urlKey,
  type Visit,
  withoutFragment,
} from '../../model/index.js';
import {
  actionInUrl,
  failureOf,
  isLinkCheck,
  isRedirect,
  isTransient,
  mayBeTrapped,
  retryDelay,
  statusOf,
} from '../../policy/index.js';
import { type SitemapResult, streamSitemap } from '../sitemaps/stream.js';
import type { VisitTask } from '../worker/host-queue.js';
import { noteFailure } from './back-off.js';
import type { VisitContext } from './context.js';
import { reviewAnswer, signIn } from './login.js';
import { NOINDEX_BY_HEADER, validatorsOf } from './page-reader.js';
import { followRedirect, tooManyRedirects } from './redirects.js';
import { repeatsLastReply, replyHash } from './reply-hash.js';
import { fetchRobots, robotsFor } from './robots.js';
import { compareWithMadeUpUrl, probeMadeUpUrl } from './soft-404-probe.js';

/*
 * One visit, from top to bottom. The dispatcher calls `advanceVisit` when the task's host may be asked, and one call
 * makes at most one request. A visit that needs another (after robots.txt, a failed try or a redirect, or for a
 * soft-404 probe) goes back to its host's queue and starts from the top again. So every request passes the
 * prerequisites and waits for the host's delay, and no slot is occupied by waiting. The requests that sign in or that a
 * rendered page makes are the exception: the visit awaits them, and `SideRequests` paces them.
 */

/** Like each step that it calls, it returns an observation to end the visit, and nothing to ask for another slot. */
async function observe(task: VisitTask, context: VisitContext): Promise<Observation | undefined> {
  const { host, queued, url } = task;
  const { reader, output } = context;

  // 1. Prerequisites. Nothing is awaited before a request starts, because only then is the slot taken.
  const refusal = lateRefusal(task, context);
  if (refusal) return notRequested(refusal);
  const robots = robotsFor(task, context);
  if (!robots) return fetchRobots(task, context);
  if (task.suspect) return probeMadeUpUrl(task, task.suspect, robots, context);
  const login = context.logins?.for(url);
  if (login && !login.isReady) return signIn(task, login, context);
  const danger = whyUnsafe(task, context);
  if (danger) return notRequested({ outcome: 'unsafe-link', detail: danger });
  const { allowed, rule } = robots.check(url);
  if (!allowed) return notRequested({ outcome: 'robots', detail: rule });

  // 2. Fetch.
  const isSitemap = Boolean(queued.flags & Flag.sitemap);
  const session = login && { login, epoch: login.epoch };
  const reply = await fetchUrl(task, isSitemap, context);
  const review = session && reply ? await reviewAnswer(task, session, reply, context) : 'stands';
  if (review !== 'stands') return review;
  if (!reply || 'outcome' in reply) return reply;
  if (isLinkCheck(queued)) return answerOfCheck(task, reply, context);
  if (isRedirect(reply.status) || reply.location) return followRedirect(task, reply, context);
  if (reply.status === 304)
    return !isSitemap && reader.headerRules(reply).noindex ? NOINDEX_BY_HEADER : { outcome: 'unchanged', detail: null };
  if (isSitemap) {
    host.memory.soft404.noteFileReply(reply);
    const { etag = null, 'last-modified': lastModified = null } = reply.headers;
    return { outcome: 'sitemap', detail: reply.summary ?? '', linkList: reply.linkList, etag, lastModified };
  }
  if (repeatsLastReply(task, reply, context)) return { outcome: 'unchanged', detail: null, ...validatorsOf(reply) };

  // 3. Extract.
  const at = Date.now();
  const extracting = reader.read(url, queued.flags, reply, context);
  const { wording, sourceHash, ...observation } = await output.whileExtracting(reply.body.length, extracting);
  const { location, traits } = observation;
  // A meta refresh to another spelling of the same URL is followed here, since its target has no record of its own.
  if (location && urlKey(location) === urlKey(url)) return followRedirect(task, { ...reply, location }, context);
  if (location) return tooManyRedirects(task, context) ?? observation;
  observation.at = at;
  if (sourceHash) observation.replyHash = replyHash(task, reply, sourceHash, context);
  if (queued.flags & Flag.linksUnknown && isStoredVersion(task, observation))
    return { outcome: 'unchanged', detail: null, linkList: observation.linkList };

  // 4. Classify. `classifyAnswer` runs in the commit, and the only evidence that it cannot get there is whether a page
  // that may be a soft 404 matches the site's answer for a URL that cannot exist.
  const suspicion = traits && wording && host.memory.soft404.suspect(queued, url, traits, wording);
  if (!suspicion) return observation;
  task.suspect = { ...suspicion, observation };
  return compareWithMadeUpUrl(host, task.suspect, context);
}

export async function advanceVisit(task: VisitTask, context: VisitContext): Promise<void> {
  const observation = await observe(task, context);
  // 5. Commit, with other visits. The outcome is decided there, by `VisitRecorder`, because it needs the URL's record.
  if (observation) context.output.add(task, visitOf(task, observation));
  else task.host.requeue(task);
  task.host.wake(clock());
}

/** The target of a redirect gets a check of its own, under its own host's rules. */
function answerOfCheck(task: VisitTask, { location }: Reply, context: VisitContext): Observation {
  if (!location) return { outcome: 'out-of-scope', detail: null };
  return tooManyRedirects(task, context) ?? { outcome: 'redirect', detail: null, location };
}

/** Whether the server would have answered 304, had it been sent the stored validators. */
const isStoredVersion = ({ queued, redirectedFrom }: VisitTask, { etag, lastModified }: Observation): boolean =>
  !redirectedFrom.length &&
  (queued.etag ? queued.etag === etag : Boolean(lastModified) && queued.lastModified === lastModified);

const notRequested = (refusal: Observation): Observation => ({ ...refusal, tries: 0, status: null, proxied: false });

/** The rules admitted this URL when it was queued, but two things can have changed since. */
function lateRefusal({ queued, host, redirectedFrom, suspect }: VisitTask, { rules }: VisitContext) {
  if (redirectedFrom.length) return;
  // New settings are not applied to a record while an enqueue operation owns it.
  const refusal = queued.flags & Flag.staged && rules.refusal(queued, true);
  if (refusal) return refusal;
  if (queued.lane > Lane.enqueued && !suspect && mayBeTrapped(queued) && host.familyState(queued) === 'closed')
    return { outcome: 'trap', detail: '', familyClosed: true } as const;
}

/** Why following a link would be unsafe. A URL that the operator has named is fetched in any case. */
function whyUnsafe(
  { queued: { flags, lane, key, outcome }, url }: VisitTask,
  context: VisitContext,
): string | undefined {
  const isOwnUrl = urlKey(url) === key;
  const isNamed = flags & (Flag.seed | Flag.enqueued | Flag.wanted | Flag.sitemap) || lane === Lane.forced;
  // A new run has no cookies yet, but is about to get them as the last one did.
  const wasUnsafe = isOwnUrl && outcome === 'unsafe-link' && context.rules.settings.cookies;
  if ((isNamed && isOwnUrl) || !(wasUnsafe || context.carriesIdentity(url))) return;
  const action =
    actionInUrl(url) ?? (isOwnUrl && flags & Flag.action ? 'acts, by its text or its attributes' : undefined);
  return action && `the link ${action}, and the request would carry credentials or cookies`;
}

/** Makes one try. Returns a usable reply, the failure that ends the visit, or nothing if it is to be tried again. */
function fetchUrl(task: VisitTask, isSitemap: boolean, context: VisitContext) {
  const { host, url, queued, replies } = task;
  const { settings } = context.rules;
  // The validators describe the stored page, so they are not sent to another URL that a redirect has led to.
  const isElsewhere = task.redirectedFrom.length && urlKey(url) !== queued.key;
  // A 304 would not say which pages a trusted sitemap still lists.
  const needsEntries = isSitemap && host.trustsLastmod;
  // The rules that denied the page a document may not hold for the operator's request.
  const mayGetDocument = queued.lane <= Lane.enqueued && queued.outcome !== 'indexed';
  const needsBody = queued.flags & Flag.linksUnknown || needsEntries || mayGetDocument;
  const { etag, lastModified } = isElsewhere || needsBody ? { etag: null, lastModified: null } : queued;
  const request = { url: withoutFragment(url), etag, lastModified };
  const hostWasDead = host.isDead;
  return context.slots.use(host, url, isSitemap ? 'sitemap' : 'fetching', async (get, startedAt) => {
    const exchange: Exchange & SitemapResult = isSitemap
      ? await streamSitemap(request, get, (entries) => context.output.addListing({ sitemapKey: queued.key, entries }))
      : await get({
          url: request.url,
          etag,
          lastModified,
          maxBytes: settings.maxPageSize,
          fileLimit: fileLimit(url, settings),
          wants: (type) => !isLinkCheck(queued) && wantsType(type, url),
        });
    const status = statusOf(exchange);
    replies.status = status;
    replies.proxied = exchange.proxied;
    replies.wireBytes += exchange.wireBytes;
    if (!task.redirectedFrom.length) replies.firstStatus = status;

    const failure = failureOf(exchange, Boolean(etag ?? lastModified));
    const transient = failure !== undefined && isTransient(failure.outcome, status);
    if (!transient && !exchange.failure && host.health.succeeded(startedAt)) host.recovered = true;
    if (!exchange.failure && exchange.body.length) host.health.recordLatency(exchange.latency);
    if (!failure) return exchange as Reply & SitemapResult;
    if (!transient) return failure;

    const isLastTry = hostWasDead || task.failures + 1 >= settings.attempts;
    noteFailure(task, exchange, failure, { isLastTry, startedAt }, context);
    if (isLastTry) return failure;
    context.emit({ type: 'retry', url, ...failure, status });
    task.notBefore = clock() + retryDelay(++task.failures);
  });
}

function visitOf(task: VisitTask, observation: Observation): Visit {
  const { queued, host } = task;
  return {
    key: queued.key,
    queueVersion: queued.queueVersion,
    leaseToken: host.leaseToken,
    at: Date.now(),
    tries: task.failures + 1,
    redirects: task.redirectedFrom.length,
    finalUrl: task.url,
    links: [],
    crawlDelay: host.crawlDelay === null ? null : Math.round(host.crawlDelay),
    conversions: [],
    ...task.replies,
    ...observation,
  };
}
