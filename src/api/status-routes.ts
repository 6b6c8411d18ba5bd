import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { accepts } from 'hono/accepts';
import { type Collection, type CollectionRegistry, statusXml } from '../app/index.js';
import type { CrawlEvent } from '../model/index.js';
import { type App, abortOnClose, problemOf, route } from '../routing/index.js';
import { crawlerStatus } from './status-schema.js';

const STATUS_INTERVAL = 1000;
/** Bytes that may wait for one reader. Past that, events are counted and left out. */
const MAX_BACKLOG = 256 * 1024;

async function sendEvents(collection: Collection, response: ServerResponse, signal: AbortSignal): Promise<void> {
  let dropped = 0;
  const behind = (): boolean => response.writableLength > MAX_BACKLOG;
  const send = (type: string, data: unknown): void =>
    void response.write(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
  const relay = (event: CrawlEvent): void => {
    if (event.type === 'commit') return;
    if (behind()) dropped++;
    else send(event.type, event);
  };
  collection.events.on('event', relay);
  try {
    while (!signal.aborted) {
      if (!behind()) {
        if (dropped) send('dropped', { count: dropped });
        dropped = 0;
        send('status', await collection.status());
      }
      await sleep(STATUS_INTERVAL, undefined, { signal }).catch(() => {});
    }
  } catch (error) {
    send('error', { error: problemOf(error) });
  } finally {
    collection.events.off('event', relay);
    response.end();
  }
}

export function addStatusRoutes(app: App, registry: CollectionRegistry, stopping: AbortSignal): void {
  route(app, 'get', {
    id: 'status',
    summary: "Read the crawler's status",
    reply: crawlerStatus,
    texts: ['application/xml'],
    async handle({ c, name }) {
      const status = await (await registry.get(name)).status();
      const supports = ['application/json', 'application/xml', 'text/xml'];
      if (accepts(c, { header: 'Accept', supports, default: 'application/json' }) === 'application/json') return status;
      return c.body(statusXml(status), 200, { 'content-type': 'application/xml' });
    },
  });

  route(app, 'get', {
    id: 'events',
    summary: 'Follow the status, visits, retries, waits and notices as server-sent events',
    texts: ['text/event-stream'],
    async handle({ c, name }) {
      const collection = await registry.get(name);
      if (c.req.method === 'HEAD') return c.body(null, 200, { 'content-type': 'text/event-stream' });
      const response = c.env.outgoing;
      const over = abortOnClose(c, stopping);
      const removed = (which: string): void => void (which === name && over.abort());
      registry.events.on('removed', removed);
      response.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
      void sendEvents(collection, response, over.signal).finally(() => registry.events.off('removed', removed));
      return RESPONSE_ALREADY_SENT;
    },
  });
}
