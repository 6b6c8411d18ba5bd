import { Flag, hostOf, Lane, type Reply, urlKey } from '../../model/index.js';
import type { Rules } from '../../policy/index.js';
import type { HostQueue, Job } from '../worker/host-queue.js';
import type { Results } from '../worker/results.js';
import type { Reading } from './reading.js';

export interface RedirectorParts {
  rules: Rules;
  results: Results;
  inScope(key: string): Promise<boolean>;
  reschedule(host: HostQueue): void;
}

/**
 * A redirect's target usually gets a record and a visit of its own, so many sources cost one fetch. The visit follows
 * it itself where the way may lead back, as with a cookie check, or where a caller waits for the page at its end.
 */
function staysInVisit({ queued, host, trail }: Job, key: string, { status, setCookie }: Reply): boolean {
  if (hostOf(key) !== host.name) return false;
  const lasting = status === 301 || status === 308 || key === queued.target;
  const mayLeadBack = key === queued.key || trail.length > 0 || !lasting || setCookie;
  return mayLeadBack || Boolean(queued.flags & Flag.sitemap) || queued.lane <= Lane.enqueued;
}

/** Takes a job to its next hop, or ends it there. */
export class Redirector {
  readonly #parts: RedirectorParts;

  constructor(parts: RedirectorParts) {
    this.#parts = parts;
  }

  async follow(job: Job, reply: Reply): Promise<void> {
    const { rules, results, inScope, reschedule } = this.#parts;
    const { queued, host, trail } = job;
    const { location: url, status } = reply;
    const common = { status, proxied: reply.proxied };
    if (!url) {
      const detail = `HTTP ${status} without a usable Location`;
      return results.add(job, { ...common, outcome: 'no-redirect-target', detail });
    }
    const key = urlKey(url);
    const { hops, flags } = queued;
    const exempt = Boolean(flags & (Flag.seed | Flag.enqueued | Flag.sitemap));
    const follows =
      staysInVisit(job, key, reply) &&
      !rules.refusal({ url, host: host.name, hops, flags }, exempt || (await inScope(key)));
    if (!follows && flags & Flag.sitemap) {
      await results.list({ sitemapKey: queued.key, entries: [{ url, lastmod: null, sitemap: true }] });
      return results.add(job, { ...common, outcome: 'sitemap', detail: `it redirects to ${url}` });
    }
    if (!follows) return this.handOver(job, url, { ...common, outcome: 'redirect', detail: null });
    // Once back at a URL may be a cookie check. Twice is a loop.
    if ([...trail, job.url].filter((been) => been === url).length > 1) {
      return this.#endAtSource(job, { ...common, outcome: 'redirect-loop', detail: `it keeps coming back to ${url}` });
    }
    if (this.#tooFar(job, common)) return;
    trail.push(job.url);
    job.url = url;
    host.resume(job, 0);
    reschedule(host);
  }

  /** Ends the visit, and leaves the target to the store. */
  handOver(job: Job, location: string, reading: Reading): void {
    if (!this.#tooFar(job, { status: reading.status ?? null })) this.#parts.results.add(job, { ...reading, location });
  }

  #tooFar(job: Job, common: Partial<Reading>): boolean {
    const { maxRedirects } = this.#parts.rules.settings;
    if (job.queued.chain + job.trail.length < maxRedirects) return false;
    this.#endAtSource(job, { ...common, outcome: 'too-many-redirects', detail: `maxRedirects is ${maxRedirects}` });
    return true;
  }

  #endAtSource(job: Job, reading: Reading): void {
    this.#parts.results.add(job, { ...reading, redirects: 0, finalUrl: job.queued.url });
  }
}
