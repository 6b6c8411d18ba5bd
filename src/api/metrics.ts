import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { COLLECTION_STATES, type CollectionRegistry } from '../app/index.js';

const GAUGES = [
  ['documents', 'seine_documents', 'Live documents'],
  ['urls', 'seine_urls', 'URLs that the rules let in'],
  ['pending', 'seine_pending_urls', 'URLs that wait for a visit'],
  ['errors', 'seine_failed_urls', 'URLs whose last visit failed'],
  ['incidents', 'seine_incidents', 'Open incidents'],
  ['held', 'seine_held_documents', 'Documents that are kept as they were, against what their sites answer'],
  ['pagesPerSecond', 'seine_pages_per_second', 'The speed of the crawl, over all its workers'],
] as const;

/** Labels are collections, routes and outcomes. Hosts and URLs are never labels, because their number has no limit. */
export function createMetrics(registry: CollectionRegistry) {
  const metrics = new Registry();
  const registers = [metrics];
  collectDefaultMetrics({ register: metrics });
  const gauge = (name: string, help: string, ...labels: string[]) =>
    new Gauge({ name, help, registers, labelNames: ['collection', ...labels] });
  const gauges = new Map(GAUGES.map(([key, name, help]) => [key, gauge(name, help)]));
  const states = gauge('seine_collection_state', '1 for the state that a collection is in', 'state');
  const incidentPages = gauge('seine_incident_pages', 'Pages in the largest open incidents', 'cause');
  const incidentStart = gauge('seine_incident_start_time_seconds', 'When the oldest of those incidents began', 'cause');
  const visits = new Counter({
    name: 'seine_visits_total',
    help: 'Visits that this process has committed',
    registers,
    labelNames: ['collection', 'outcome'],
  });
  const requests = new Histogram({
    name: 'seine_http_request_duration_seconds',
    help: 'Time until the API began its answer',
    registers,
    labelNames: ['method', 'route', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
  });

  registry.events.on('opened', ({ name: collection, events }) =>
    events.on('event', (event) => event.type === 'visit' && visits.inc({ collection, outcome: event.outcome })),
  );
  registry.events.on('removed', async (name) => {
    for (const { labels } of (await visits.get()).values) if (labels.collection === name) visits.remove(labels);
  });

  return {
    requests,
    async text(): Promise<string> {
      const summaries = await registry.list();
      for (const one of [...gauges.values(), states, incidentPages, incidentStart]) one.reset();
      for (const summary of summaries) {
        const collection = summary.name;
        for (const [key, one] of gauges) one.set({ collection }, summary[key]);
        for (const state of COLLECTION_STATES) states.set({ collection, state }, Number(state === summary.state));
        const { incidents = [] } = summary.incidents ? await (await registry.get(collection)).status() : {};
        for (const { cause, pages, since } of incidents.toSorted((a, b) => b.since.localeCompare(a.since))) {
          incidentPages.inc({ collection, cause }, pages);
          incidentStart.set({ collection, cause }, Math.floor(Date.parse(since) / 1000));
        }
      }
      return metrics.metrics();
    },
  };
}
