import { DAY, type Exchange, type Verdict } from '../../model/index.js';
import {
  isRedirect,
  isTransient,
  parseRobots,
  type Robots,
  type Rules,
  robotsAgents,
  sitemapUrls,
} from '../../policy/index.js';
import type { RobotsNote, SharedRobots } from '../frontier/sync.js';
import type { HostQueue } from '../worker/host-queue.js';

/** RFC 9309 asks for five. Past them the file counts as missing. */
const MAX_REDIRECTS = 5;
const NO_FILE = new Uint8Array();

export const originOf = (url: string): string => url.slice(0, url.indexOf('/', 8)).replace(/\/\/.*@/, '//');

/** Keeps each origin's robots.txt: fresh for a day or one re-fetch interval, and never past the round it was read in. */
export class RobotsKeeper {
  round = 0;
  readonly #rules: Rules;
  readonly #notes: RobotsNote[];

  constructor(rules: Rules, notes: RobotsNote[]) {
    this.#rules = rules;
    this.#notes = notes;
  }

  /** The rules for a URL, or nothing if they must be fetched first. */
  rulesFor(host: HostQueue, url: string, now: number): Robots | undefined {
    const origin = originOf(url);
    const known = host.memory.robots.get(origin);
    if (known && known.round === this.round && known.expiresAt > now) return known.rules;
    return this.#rules.settings.obeyRobots ? undefined : this.#keep(host, origin, NO_FILE, now);
  }

  /** The URL to ask for next on the way to them. */
  nextRequest(host: HostQueue, url: string): string {
    const origin = originOf(url);
    host.robotsFetch ??= { origin, url: `${origin}/robots.txt`, redirects: 0, failures: 0 };
    return host.robotsFetch.url;
  }

  /** Takes the answer to that request. Returns the failure if it holds the host, or refuses the job that led to it. */
  accept(host: HostQueue, exchange: Exchange, failure: Verdict | undefined, now: number): Verdict | undefined {
    const fetch = host.robotsFetch;
    if (!fetch) return;
    const status = exchange.failure ? null : exchange.status;
    // A challenge or a part of the file says nothing of what the file allows.
    const isHollow = failure?.outcome === 'wall' || (failure?.outcome === 'http-error' && (status ?? 0) < 300);
    if (failure && (isHollow || isTransient(failure.outcome, status))) return failure;
    if (failure?.outcome === 'private-address' && !fetch.redirects) {
      host.robotsFetch = undefined;
      return failure;
    }
    if (!exchange.failure && isRedirect(exchange.status) && exchange.location && fetch.redirects++ < MAX_REDIRECTS) {
      const { location: url } = exchange;
      if (!this.#rules.excludedSuffix(new URL(url).host)) {
        fetch.url = url;
        return;
      }
    }
    host.robotsFetch = undefined;
    this.#keep(host, fetch.origin, !exchange.failure && exchange.status < 300 ? exchange.body : NO_FILE, now);
  }

  inherit(host: HostQueue | undefined, { origin, body, age }: SharedRobots, now: number): void {
    if (host) this.#remember(host, origin, Buffer.from(body, 'base64'), now - age);
  }

  #remember(host: HostQueue, origin: string, bytes: Uint8Array, readAt: number): Robots {
    const { settings } = this.#rules;
    const rules = parseRobots(bytes, robotsAgents(settings));
    // Long enough for a few pages in any case, or a slow host would only ever be asked for its robots.txt.
    const life = Math.max(
      Math.min(DAY, settings.refetchInterval),
      1000 + 4 * Math.max(settings.delay, rules.crawlDelay ?? 0),
    );
    host.memory.robots.set(origin, { rules, round: this.round, expiresAt: readAt + life });
    return rules;
  }

  #keep(host: HostQueue, origin: string, bytes: Uint8Array, now: number): Robots {
    const rules = this.#remember(host, origin, bytes, now);
    this.#notes.push({ origin, body: Buffer.from(bytes).toString('base64'), sitemaps: sitemapUrls(rules, origin) });
    return rules;
  }
}
