import { fileLimit, wantsType } from '../../extract/index.js';
import {
  type CrawlEvent,
  clock,
  type Exchange,
  type FetchRequest,
  Flag,
  Lane,
  type Reply,
  type RequestInFlight,
  urlKey,
  type Verdict,
} from '../../model/index.js';
import {
  actionInUrl,
  asksForPause,
  failureOf,
  hollowSuccess,
  isHostFault,
  isRedirect,
  isTransient,
  MAX_ROBOTS_BYTES,
  mayBeTrapped,
  type Robots,
  retryAfter,
  retryDelay,
} from '../../policy/index.js';
import { streamSitemap } from '../sitemaps/stream.js';
import type { HostQueue, Job } from '../worker/host-queue.js';
import type { Watch } from '../worker/stalls.js';
import { NOINDEX_BY_HEADER, type PageReader } from './page-reader.js';
import type { Reading } from './reading.js';
import { Redirector, type RedirectorParts } from './redirector.js';
import type { RobotsKeeper } from './robots-keeper.js';
import { isLikeMadeUp, type MadeUpAnswer, type Suspicion } from './soft-404-probe.js';

/** A delay this long is announced, so that nobody takes it for a hang. */
const NOTABLE_WAIT = 5000;

interface VisitorParts extends RedirectorParts {
  robots: RobotsKeeper;
  reader: PageReader;
  signal: AbortSignal;
  get(request: FetchRequest): Promise<Exchange>;
  /**
   * Holds a slot and the host's turn while `request` runs. The turn ends after `react`, so whatever that learns of the
   * host already bears on its next request. A request that is cut short puts its job back, and yields nothing.
   */
  turn<T>(
    job: Job,
    shown: Omit<RequestInFlight, 'startedAt'>,
    request: (watch: Watch) => Promise<Exchange>,
    react: (exchange: Exchange, startedAt: number) => T,
  ): Promise<T | undefined>;
  recovered(host: HostQueue): void;
  /** Whether a request for this URL would carry credentials or cookies. */
  carriesIdentity(url: string): boolean;
  emit(event: CrawlEvent): void;
}

function failureIn(exchange: Exchange, conditional: boolean): Verdict | undefined {
  if (exchange.failure) return exchange.failure;
  const { status, statusText } = exchange;
  const hollow = hollowSuccess(status, exchange.headers);
  if (hollow) return hollow;
  if ((status >= 200 && status < 300) || isRedirect(status) || (status === 304 && conditional)) return;
  return {
    outcome: failureOf(status),
    detail: `HTTP ${status} ${statusText.replace(/[^ -~]/g, '').slice(0, 60)}`.trim(),
  };
}

const isHtmlSuccess = (exchange: Exchange): boolean =>
  !exchange.failure && exchange.status === 200 && Boolean(exchange.headers['content-type']?.includes('html'));

const statusOf = (exchange: Exchange): number | null => (exchange.failure ? null : exchange.status);

/** What lets the dispatcher see that a reply has begun, and end a request that has none. */
const watched = (watch: Watch, wants: (type: string | undefined) => boolean = () => true) => ({
  signal: watch.signal,
  wants(type: string | undefined): boolean {
    watch.answered();
    return wants(type);
  },
});

/** Takes a job one request further: to its robots.txt, a retry, the next redirect, or its result. */
export class Visitor {
  readonly #parts: VisitorParts;
  readonly #redirector: Redirector;

  constructor(parts: VisitorParts) {
    this.#parts = parts;
    this.#redirector = new Redirector(parts);
  }

  async step(job: Job, now: number): Promise<void> {
    const { queued, host, url } = job;
    // New rules pass over a record that an enqueue operation owns, so they meet it here.
    const refusal = queued.flags & Flag.staged && !job.trail.length && this.#parts.rules.refusal(queued, true);
    if (refusal) return this.#refuse(job, refusal);
    const followsLink = queued.lane > Lane.enqueued && !job.trail.length && !job.probe;
    if (followsLink && mayBeTrapped(queued) && host.watchOn(queued) === 'closed')
      return this.#refuse(job, { outcome: 'trap', detail: '', referred: true });
    const robots = this.#parts.robots.rulesFor(host, url, now);
    if (!robots) return this.#fetchRobots(job);
    if (job.probe) return this.#askForMadeUpUrl(job, job.probe.reading, job.probe.suspicion, robots);
    const action = this.#actionOf(job);
    if (action) return this.#refuse(job, { outcome: 'unsafe-link', detail: action });
    const { allowed, rule } = robots.check(url);
    return allowed ? this.#fetchPage(job) : this.#refuse(job, { outcome: 'robots', detail: rule });
  }

  /** Why following a link would be unsafe. What the operator has named is fetched in any case. */
  #actionOf({ queued: { flags, lane, key, outcome }, url }: Job): string | undefined {
    const isOwnUrl = urlKey(url) === key;
    const isNamed = flags & (Flag.seed | Flag.enqueued | Flag.wanted | Flag.sitemap) || lane === Lane.forced;
    // A new run has no cookies yet, but is about to get them as the last one did.
    const wasUnsafe = isOwnUrl && outcome === 'unsafe-link' && this.#parts.rules.settings.cookies;
    if ((isNamed && isOwnUrl) || !(wasUnsafe || this.#parts.carriesIdentity(url))) return;
    const action =
      actionInUrl(url) ?? (isOwnUrl && flags & Flag.action ? 'acts, by its text or its attributes' : undefined);
    return action && `the link ${action}, and the request would carry credentials or cookies`;
  }

  #refuse(job: Job, verdict: Reading): void {
    this.#parts.results.add(job, { ...verdict, tries: 0 });
    this.#parts.reschedule(job.host);
  }

  #fetchRobots(job: Job): Promise<void> {
    const { robots, rules, get, turn, emit } = this.#parts;
    const { host } = job;
    const url = robots.nextRequest(host, job.url);
    const probe = host.health.condition.health === 'dead';
    // One byte more than is read, so that the parser knows its last line is cut short.
    const request = (watch: Watch) => get({ url, maxBytes: MAX_ROBOTS_BYTES + 1, ...watched(watch) });
    return turn(job, { url, state: 'robots' }, request, (exchange, startedAt) => {
      const now = clock();
      const status = statusOf(exchange);
      const fetch = host.robotsFetch;
      if (isHtmlSuccess(exchange)) host.memory.soft404.answersAnything = true;
      const failure = robots.accept(host, exchange, failureIn(exchange, false), now);
      const common = { status, proxied: exchange.proxied };
      if (failure?.outcome === 'private-address') return this.#parts.results.add(job, { ...failure, ...common });
      if (!failure || !fetch) {
        // It says nothing of the pages: a dead host has recovered only once one of those comes.
        if (!exchange.failure && !probe) host.health.succeeded(startedAt);
        const ms = host.robotsFetch ? 0 : (host.crawlDelay ?? 0);
        if (ms >= NOTABLE_WAIT)
          emit({
            type: 'wait',
            host: host.name,
            url,
            cause: 'crawl-delay',
            reason: 'its robots.txt sets a Crawl-delay',
            ms,
            left: false,
          });
        return host.resume(job, 0);
      }
      const detail = `robots.txt could not be fetched: ${failure.detail}`;
      const last = ++fetch.failures >= rules.settings.attempts || probe;
      this.#noteTrouble(job, exchange, { ...failure, detail }, false, startedAt);
      if (!last) {
        emit({ type: 'retry', url, ...failure, status });
        host.pace.holdUntil(now + retryDelay(fetch.failures));
        return host.resume(job, 0);
      }
      host.robotsFetch = undefined;
      // A probe's failure has set its rest already.
      if (!probe) this.#rest(job, host.health.unreachable(detail, now));
      this.#parts.results.add(job, { outcome: failure.outcome, detail, ...common, tries: fetch.failures });
    });
  }

  async #fetchPage(job: Job): Promise<void> {
    const { rules, results, reader, get, turn, signal } = this.#parts;
    const { host, url, queued } = job;
    const isSitemap = Boolean(queued.flags & Flag.sitemap);
    // The validators are those of the stored page, wherever a redirect may have led since.
    const { etag, lastModified } =
      job.trail.length && urlKey(url) !== queued.key ? { etag: null, lastModified: null } : queued;
    const probe = host.health.condition.health === 'dead';
    let summary = '';
    const request = async (watch: Watch): Promise<Exchange> => {
      if (!isSitemap) {
        const wants = (type: string | undefined): boolean => wantsType(type, url);
        const limits = { maxBytes: rules.settings.maxPageSize, fileLimit: fileLimit(url, rules.settings) };
        return get({ url, etag, lastModified, ...limits, ...watched(watch, wants) });
      }
      const streamed = await streamSitemap({ url, etag, lastModified, ...watched(watch) }, get, (entries) =>
        results.list({ sitemapKey: queued.key, entries }),
      );
      summary = streamed.summary;
      return streamed.exchange;
    };
    const reply = await turn(job, { url, state: isSitemap ? 'sitemap' : 'fetching' }, request, (exchange, startedAt) =>
      this.#judge(job, exchange, failureIn(exchange, Boolean(etag ?? lastModified)), probe, startedAt),
    );
    if (!reply) return;

    const common = { status: reply.status, proxied: reply.proxied };
    if (isRedirect(reply.status) || reply.location) return this.#redirector.follow(job, reply);
    if (reply.status === 304) {
      const isNoindex = reader.headerRules(reply).noindex && !isSitemap;
      return results.add(job, { ...common, outcome: 'unchanged', detail: null, ...(isNoindex && NOINDEX_BY_HEADER) });
    }
    if (isSitemap) {
      if (isHtmlSuccess(reply)) host.memory.soft404.answersAnything = true;
      const validators = { etag: reply.headers.etag ?? null, lastModified: reply.headers['last-modified'] ?? null };
      return results.add(job, { ...common, ...validators, outcome: 'sitemap', detail: summary });
    }
    const at = Date.now();
    const { wording, ...reading } = await results.converting(
      reply.body.length,
      reader.read(url, queued.flags, reply, signal),
    );
    const suspicion = reading.signs && wording && host.memory.soft404.suspect(queued, url, reading.signs, wording);
    if (suspicion) await this.#compareWithMadeUp(job, Object.assign(reading, common, { at }), suspicion);
    else if (!reading.location) results.add(job, Object.assign(reading, common, { at }));
    // Another spelling of the same URL has no record of its own to hand over to.
    else if (urlKey(reading.location) === urlKey(url))
      await this.#redirector.follow(job, { ...reply, location: reading.location });
    else this.#redirector.handOver(job, reading.location, { ...common, ...reading });
  }

  /** Ends the visit of a page that may be a soft 404, or sends it back for one more turn if its site must be asked. */
  async #compareWithMadeUp(job: Job, reading: Reading, suspicion: Suspicion): Promise<void> {
    const { results, robots, reschedule } = this.#parts;
    const answer = await job.host.memory.soft404.answerFor(suspicion.madeUpUrl, robots.round);
    if (answer === undefined) {
      job.probe = { reading, suspicion };
      job.host.resume(job, 0);
    } else {
      if (reading.signs) reading.signs.likeMadeUpUrl = isLikeMadeUp(suspicion, answer);
      results.add(job, reading);
    }
    reschedule(job.host);
  }

  async #askForMadeUpUrl(job: Job, reading: Reading, suspicion: Suspicion, robots: Robots): Promise<void> {
    const { rules, reader, get, turn, reschedule } = this.#parts;
    const { host } = job;
    const { soft404 } = host.memory;
    const url = suspicion.madeUpUrl;
    const ask = async (): Promise<MadeUpAnswer | undefined> => {
      const refusal = rules.refusal({ url, host: host.name, hops: 0, flags: Flag.seed }, true);
      if (refusal || !robots.check(url).allowed) return null;
      const wants = (type: string | undefined): boolean => wantsType(type, url);
      const request = (watch: Watch) => get({ url, maxBytes: rules.settings.maxPageSize, ...watched(watch, wants) });
      const exchange = await turn(job, { url, state: 'fetching' }, request, (answer, startedAt) => {
        job.wireBytes += answer.wireBytes;
        if (!answer.failure && asksForPause(answer.status))
          this.#noteTrouble(job, answer, failureIn(answer, false) as Verdict, false, startedAt);
        return answer;
      });
      if (!exchange) return;
      if (exchange.failure) return null;
      if (exchange.location) return { location: exchange.location };
      return exchange.status === 200 && !exchange.unwanted ? reader.wording(url, exchange) : null;
    };
    if (soft404.answerFor(url, this.#parts.robots.round)) reschedule(host);
    else {
      const answer = soft404.remember(url, ask());
      reschedule(host);
      // A request that was cut short has put its job back.
      if ((await answer) === undefined) return;
    }
    await this.#compareWithMadeUp(job, reading, suspicion);
  }

  /** Tells the host's health of an exchange, and deals with a failure. Returns the reply if there is more to do. */
  #judge(
    job: Job,
    exchange: Exchange,
    failure: Verdict | undefined,
    probe: boolean,
    startedAt: number,
  ): Reply | undefined {
    const { rules, emit, recovered } = this.#parts;
    const { host } = job;
    const status = statusOf(exchange);
    job.wireBytes += exchange.wireBytes;
    if (!job.trail.length) job.firstStatus = status;
    const transient = failure !== undefined && isTransient(failure.outcome, status);
    if (!transient && !exchange.failure && host.health.succeeded(startedAt)) recovered(host);
    if (!exchange.failure && exchange.body.length) host.health.timed(exchange.latency);
    if (!failure) return exchange as Reply;

    const last = !transient || probe || job.failures + 1 >= rules.settings.attempts;
    if (transient) this.#noteTrouble(job, exchange, failure, last, startedAt);
    if (last) this.#parts.results.add(job, { ...failure, status, proxied: exchange.proxied });
    else {
      emit({ type: 'retry', url: job.url, ...failure, status });
      host.resume(job, clock() + retryDelay(++job.failures));
    }
  }

  #noteTrouble(job: Job, exchange: Exchange, { outcome, detail }: Verdict, last: boolean, startedAt: number): void {
    const { health } = job.host;
    const now = clock();
    if (!exchange.failure && asksForPause(exchange.status)) {
      this.#rest(job, health.paused(detail, retryAfter(exchange.headers, Date.now()), now));
    } else if (isHostFault(outcome)) this.#rest(job, health.failed(detail, last, startedAt, now));
  }

  #rest({ host, url }: Job, ms: number): void {
    const { health, reason, abandoned } = host.health.condition;
    if (!ms || health === 'ok') return;
    host.pace.holdUntil(clock() + ms);
    this.#parts.emit({
      type: 'wait',
      host: host.name,
      url,
      cause: health,
      reason: reason ?? '',
      ms,
      left: abandoned === 1,
    });
  }
}
