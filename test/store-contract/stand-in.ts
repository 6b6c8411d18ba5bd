// Plays the engine's part against a store, with no network: a test says what each URL answers.

import { hash } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import type { SyncResult } from '../../src/crawl/frontier/sync.js';
import type { Store } from '../../src/crawl/store.js';
import { enqueueReports, intakeWriter } from '../../src/enqueue/intake.js';
import { queuedPages } from '../../src/model/crawl-state.js';
import { urlKey } from '../../src/model/url-key.js';
import { LANE_NAMES } from '../../src/model/url-record.js';
import { blankActivity } from '../../src/model/worker-record.js';
import { effectsOfChange, settingsSchema } from '../../src/settings/schema.js';
import { plainDetails } from '../support/sample-document.js';

export const at = (path: string) => (URL.canParse(path) ? path : `https://site.test${path}`);
const pathOf = (url: string) => url.replace('https://site.test', '');

export const facts = (text: string, { title = '', canonical = null, ...rest } = {}) => ({
  content: { title, text, markdown: text, ...plainDetails(), ...rest },
  sourceHash: hash('sha256', title + text),
  contentHash: hash('sha256', title + text),
  canonical: canonical && at(canonical),
});

export const page = (text: string, links: string[] = [], more = {}) => ({
  outcome: 'indexed',
  status: 200,
  contentType: 'text/html',
  bytes: text.length,
  page: facts(text, more),
  links: links.map(at),
});
export const gone = { outcome: 'not-found', status: 404 };
export const broken = { outcome: 'server-error', status: 500 };
export const redirect = (to: string) => ({ outcome: 'redirect', status: 301, location: at(to) });

const ACTIVITY = blankActivity('crawling');

export class StandIn {
  store: Store;
  worker: { id: string; machine: string; pid: number };
  settingsVersion = 0;
  /** So on PostgreSQL every case holds for commits that run side by side, and fall back where they cannot. */
  hasPeers = true;
  last: SyncResult;

  constructor(store: Store, id = 'one') {
    this.store = store;
    this.worker = { id, machine: 'elsewhere.test', pid: 1 };
  }

  async configure(input = {}, droppedSeeds: string[] = []) {
    const configuration = { input, settings: settingsSchema.parse(input), trustedEndpoints: [] };
    const previous = await this.store.reports.configuration();
    const result = await this.store.control.configure(configuration, {
      previous,
      effects: effectsOfChange(previous?.settings, configuration.settings),
      trusted: [],
      withdrawn: droppedSeeds.map(at),
    });
    this.settingsVersion = (await this.state()).settingsVersion;
    return result !== 'stale' && result.changed;
  }

  async join() {
    this.settingsVersion = (await this.store.frontier.join(this.worker, ACTIVITY, false)).settingsVersion;
    return this;
  }

  leave = () => this.store.frontier.leave(this.worker, { complete: null, error: null });
  state = () => this.store.reports.state();
  record = async (path: string) => (await this.store.reports.facts(urlKey(at(path)))).record;
  documents = () => this.store.documents.page('', 100_000);
  urls = async (filter = {}) => (await this.store.reports.urls(filter, 0, 100_000)).map(({ url }) => pathOf(url));
  texts = async () => Object.fromEntries((await this.documents()).map(({ url, text }) => [pathOf(url), text]));

  async outcomes() {
    const records = await this.store.reports.urls({}, 0, 100_000);
    return Object.fromEntries(records.map(({ url, outcome }) => [pathOf(url), outcome]));
  }

  async sync(request = {}) {
    this.last = await this.store.frontier.sync({
      worker: this.worker,
      settingsVersion: this.settingsVersion,
      visits: [],
      listings: [],
      robots: [],
      hosts: [],
      deferred: [],
      activity: ACTIVITY,
      wantsWork: true,
      idle: false,
      enqueuedOnly: false,
      revisits: false,
      hasPeers: this.hasPeers,
      ...request,
    });
    return this.last;
  }

  /** All that is queued on the hosts that it is given, with the token of each one's lease. */
  async take(request = {}) {
    const { hosts } = await this.sync(request);
    const wanted = hosts.flatMap(({ name }) =>
      LANE_NAMES.map((_, lane) => ({ host: name, lane, count: 5000, except: [] })),
    );
    const queued = await this.store.frontier.load(wanted);
    return queued.map((url) => ({ ...url, leaseToken: hosts.find(({ name }) => name === url.host)?.leaseToken }));
  }

  visit = ({ key, url, queueVersion, leaseToken }, reply) => ({
    key,
    queueVersion,
    leaseToken,
    at: Date.now(),
    tries: 1,
    redirects: 0,
    finalUrl: url,
    firstStatus: reply.status,
    detail: null,
    links: [],
    wireBytes: 100,
    crawlDelay: null,
    proxied: false,
    conversions: [],
    ...reply,
  });

  /** Crawls until nothing is left, and returns the paths in the order of their visits. What the site lacks is a 404. */
  async crawl(site) {
    const visited: string[] = [];
    for (let turn = 0; turn < 100; turn++) {
      const queued = await this.take({ idle: true });
      if (this.last.finished) return visited;
      const visits = queued.map((url) => this.visit(url, site[pathOf(url.url)] ?? gone));
      const { outcomes } = await this.sync({ visits });
      visited.push(...queued.filter((_, i) => outcomes[i]).map(({ url }) => pathOf(url)));
    }
    throw new Error('The crawl did not end.');
  }

  async refresh(site) {
    await this.store.control.startRound();
    return this.crawl(site);
  }

  /** Each argument is an operation, or an item that stands alone. Returns the results of all their items. */
  async enqueue(...operations) {
    const call = operations.map((operation) => ({
      awaited: true,
      ...(operation.items ? operation : { items: [operation] }),
    }));
    const [results] = (await this.store.use(intakeWriter).enqueue([call])).calls;
    return typeof results === 'string' ? results : results.flat();
  }

  results = async (pending) => {
    const done = new Map(await enqueueReports(this.store.db).results(pending.map(({ ticket }) => ticket)));
    return pending.map(({ ticket }) => done.get(ticket));
  };
}

export const push = (path: string, text: string | string[], more = {}) => ({
  kind: 'push',
  url: at(path),
  forceAllow: false,
  conversions: [],
  ...more,
  pages: [text].flat().map((one) => facts(one, { title: more.title })),
});

/** The counters are those of the records, and the feed replays to the documents. */
export async function expectConsistent(store: Store) {
  const state = await store.reports.state();
  const records = await store.reports.urls({}, 0, 1_000_000);
  const documents = await store.documents.page('', 1_000_000);
  const outcomes = {};
  for (const { outcome } of records) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  expect(state.outcomes).toEqual(outcomes);
  expect(queuedPages(state)).toBe(records.filter(({ lane }) => lane !== null).length);
  expect(state.counts).toMatchObject({
    documents: documents.length,
    urlsWithDocuments: records.filter((record) => record.documents).length,
    held: records.filter(({ heldAt }) => heldAt !== null).length,
  });
  const changes = await store.documents.changes(0, 1_000_000);
  expect(new Set(changes.map(({ id }) => id)).size).toBe(changes.length);
  const replayed = changes.flatMap((change) => (change.type === 'upsert' ? [change.document] : []));
  expect(replayed.sort((a, b) => (a.id < b.id ? -1 : 1))).toEqual(documents);
}

/** Makes a new collection with one worker. Whatever a test does to it, it must be consistent at the end. */
export const starter =
  (open: () => Promise<Store>) =>
  async (settings = {}, seeds = ['/']) => {
    const store = await open();
    onTestFinished(() => expectConsistent(store).finally(() => store.close()));
    const crawler = new StandIn(store);
    await crawler.configure(settings);
    await store.control.addSeeds(seeds.map(at), false);
    return crawler.join();
  };

export type Start = ReturnType<typeof starter>;
