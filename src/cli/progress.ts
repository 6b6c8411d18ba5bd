import type { Collection, CrawlerStatus } from '../app/index.js';
import { type CrawlEvent, formatDuration } from '../model/index.js';
import { number, plain } from './terminal.js';

const REDRAW_INTERVAL = 250;
const LOG_LINE_INTERVAL = 5000;
/** A shorter wait is not announced, and each host is announced at most once in the interval. */
const MIN_WAIT_ANNOUNCED = 2000;
const ANNOUNCEMENT_INTERVAL = 30_000;
const MAX_HOSTS_ANNOUNCED = 20;

const SLOW_REPLY_SECONDS = 5;

/** What the crawl is waiting for, if nothing else is going on. */
function waitingFor({ 'crawl-thread': requests, queues, time }: CrawlerStatus): string | undefined {
  const [oldest] = requests;
  if (oldest) {
    if (requests.some(({ age }) => age < SLOW_REPLY_SECONDS)) return;
    return `waiting for a reply from ${new URL(oldest.url).host} (${formatDuration(Math.floor(oldest.age) * 1000)})`;
  }
  const [next] = queues.toSorted((a, b) => a['next-time'] - b['next-time']);
  if (!next || queues.some(({ health }) => health === 'ok')) return;
  const wait = formatDuration(Math.max(1, next['next-time'] - time) * 1000);
  return `${next.host} is ${next.health === 'dead' ? 'down' : 'paused'} (${next.reason}); next try in ${wait}`;
}

function progressLine(status: CrawlerStatus): string {
  const next = status['next-round-time'];
  const idle = next
    ? `next round in ${formatDuration(Math.max(0, next - status.time) * 1000)}`
    : 'waiting for pages to come due';
  // With neither a rate nor a known wait there is nothing to estimate from.
  const known = status['pages-per-second'] > 0 || status['time-left'] > 1;
  const left = known ? `${formatDuration(Math.max(1, status['time-left']) * 1000)} left` : '';
  return [
    `${number(status['n-output'])} indexed`,
    `${status['pages-per-second']} pages/s`,
    `${number(status['n-pending'])} queued`,
    `${number(status['n-errors'])} failed`,
    ...status.sinks
      .filter(({ behind }) => behind)
      .map(({ name, behind }) => `${number(behind)} to send to ${name.split('=')[0]}`),
    status.embeddings?.behind ? `${number(status.embeddings.behind)} to embed` : '',
    status['n-pending'] ? left : status.idle ? idle : 'finishing',
  ]
    .filter(Boolean)
    .join(' | ');
}

/** Live figures on a terminal, and a plain line now and then elsewhere. All of it goes to standard error. */
export class Progress {
  /** What must be done before the first request, while it is being done. */
  preparing: string | undefined;
  readonly #collection: Collection;
  readonly #quiet: boolean;
  readonly #announced = new Map<string, number>();
  #live: { (text: string): void; clear(): void } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastUrl = '';
  #lastLine = '';

  constructor(collection: Collection, quiet: boolean) {
    this.#collection = collection;
    this.#quiet = quiet;
  }

  async begin(): Promise<void> {
    this.#collection.events.on('event', this.#onEvent);
    if (this.#quiet) return;
    if (process.stderr.isTTY)
      this.#live = (await import('log-update')).createLogUpdate(process.stderr, { showCursor: true });
    // A failure to read the status is the crawler's to report.
    this.#timer = setInterval(
      () => void this.#draw().catch(() => {}),
      this.#live ? REDRAW_INTERVAL : LOG_LINE_INTERVAL,
    );
  }

  say(message: string): void {
    this.#live?.clear();
    console.error(plain(message));
  }

  end(): void {
    this.#collection.events.off('event', this.#onEvent);
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#live?.clear();
  }

  readonly #onEvent = (event: CrawlEvent): void => {
    if (event.type === 'visit') this.#lastUrl = event.url;
    if (event.type === 'notice') this.say(event.message);
    if (event.type !== 'wait' || this.#quiet || event.ms < MIN_WAIT_ANNOUNCED) return;
    const now = performance.now();
    for (const [host, at] of this.#announced) if (now - at > ANNOUNCEMENT_INTERVAL) this.#announced.delete(host);
    if (this.#announced.has(event.host) || this.#announced.size >= MAX_HOSTS_ANNOUNCED) return;
    this.#announced.set(event.host, now);
    const { host, cause, reason, ms } = event;
    if (cause === 'crawl-delay')
      this.say(`${host}: waiting ${formatDuration(ms)} between requests, because ${reason}.`);
    else
      this.say(
        `${host} is ${cause === 'dead' ? 'down' : 'paused'} (${reason}). It is left alone for ${formatDuration(ms)}.`,
      );
  };

  async #draw(): Promise<void> {
    const status = await this.#collection.status();
    const waiting = this.preparing ?? waitingFor(status);
    const line = progressLine(status);
    if (!this.#timer) return;
    const fit = (text: string): string => plain(text).slice(0, (process.stderr.columns || 80) - 1);
    if (this.#live) this.#live(`${line}\n${fit(waiting ?? this.#lastUrl)}`);
    else if (waiting) console.error(plain(`${line} | ${waiting}`));
    else if (line !== this.#lastLine) console.error(line);
    this.#lastLine = line;
  }
}
