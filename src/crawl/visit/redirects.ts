import {
  CHILD_SITEMAP,
  Flag,
  hashRouteOf,
  hostOf,
  Lane,
  type Observation,
  type Outcome,
  packLinks,
  type Reply,
  urlKey,
} from '../../model/index.js';
import type { VisitTask } from '../worker/host-queue.js';
import type { VisitContext } from './context.js';

/**
 * A redirect's target usually gets a record and a visit of its own, so that many sources cost one fetch. The visit
 * follows the redirect itself if it may lead back, as a cookie check does, or if a caller waits for the final page.
 */
function staysInVisit({ queued, host, redirectedFrom }: VisitTask, key: string, { status, setCookie }: Reply): boolean {
  if (hostOf(key) !== host.name) return false;
  const isPermanent = status === 301 || status === 308 || key === queued.target;
  const mayLeadBack = key === queued.key || redirectedFrom.length > 0 || !isPermanent || setCookie;
  return mayLeadBack || Boolean(queued.flags & Flag.sitemap) || queued.lane <= Lane.enqueued;
}

/** Moves the task to the redirect's target and returns nothing, or returns the observation that ends the visit here. */
export async function followRedirect(
  task: VisitTask,
  reply: Reply,
  context: VisitContext,
): Promise<Observation | undefined> {
  const { queued, host, redirectedFrom } = task;
  const { location, status } = reply;
  if (!location) return { outcome: 'no-redirect-target', detail: `HTTP ${status} without a usable Location` };
  // A browser carries the fragment over to the target.
  const url = location + hashRouteOf(task.url);
  const key = urlKey(url);
  const { hops, flags } = queued;
  const ignoresScope = Boolean(flags & (Flag.seed | Flag.enqueued | Flag.sitemap));
  const follows =
    staysInVisit(task, key, reply) &&
    !context.rules.refusal({ url, host: host.name, hops, flags }, ignoresScope || (await context.inScope(key)));
  if (!follows && flags & Flag.sitemap) {
    await context.output.addListing({ sitemapKey: queued.key, entries: [{ url, lastmod: null, sitemap: true }] });
    return { outcome: 'sitemap', detail: `it redirects to ${url}`, linkList: packLinks([{ url, rel: CHILD_SITEMAP }]) };
  }
  if (!follows) return tooManyRedirects(task, context) ?? { outcome: 'redirect', detail: null, location: url };
  // A cookie check returns to a URL once, so only the second return is a loop.
  if ([...redirectedFrom, task.url].filter((earlier) => earlier === url).length > 1)
    return { ...failAtSource(task, 'redirect-loop', `it keeps coming back to ${url}`), loop: redirectedFrom };
  const failure = tooManyRedirects(task, context);
  if (failure) return failure;
  redirectedFrom.push(task.url);
  task.url = url;
}

export function tooManyRedirects(task: VisitTask, { rules }: VisitContext): Observation | undefined {
  const { maxRedirects } = rules.settings;
  if (task.queued.chain + task.redirectedFrom.length >= maxRedirects)
    return failAtSource(task, 'too-many-redirects', `maxRedirects is ${maxRedirects}`);
}

/** A chain of redirects that never ends is a failure of the URL at which it began. */
function failAtSource({ queued }: VisitTask, outcome: Outcome, detail: string): Observation {
  return { outcome, detail, redirects: 0, finalUrl: queued.url };
}
