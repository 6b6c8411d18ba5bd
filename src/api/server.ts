import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener, RequestError } from '@hono/node-server';
import { type Logger, pino, stdTimeFunctions } from 'pino';
import { CollectionRegistry, type RegistryOptions } from '../app/index.js';
import { JobError, messageOf, UsageError } from '../model/index.js';
import { problemOf, STATUS_OF } from '../routing/index.js';
import { createApp } from './app.js';

/** On a stop, requests under way get this long to finish. */
const SHUTDOWN_GRACE = 5000;

export interface ServerOptions extends RegistryOptions {
  host: string;
  port: number;
  token: string;
}

function logRegistry(registry: CollectionRegistry, log: Logger): void {
  registry.events
    .on('upgrading', (collection) => log.info({ collection }, 'upgrading the collection'))
    .on('started', (collection, mode) => log.info({ collection, mode }, 'crawler started'))
    .on('ended', (collection, end) => log.info({ collection, end }, 'crawler ended'))
    .on('removed', (collection) => log.info({ collection }, 'collection removed'))
    .on('failed', (collection, error) => {
      const expected = error instanceof JobError || error instanceof UsageError;
      log.error({ collection, ...(expected ? { error: error.message } : { err: error }) }, 'collection failed');
    })
    .on('opened', ({ name: collection, events }) =>
      events.on('event', (event) => {
        if (event.type === 'notice') log.warn({ collection }, event.message);
        if (event.type === 'wait')
          log.info({ collection, host: event.host, reason: event.reason, ms: event.ms }, 'host waits');
      }),
    );
}

/** Resolves once it listens. `resumed` settles once the collections that were running have been started again. */
export async function startServer({ host, port, token, ...location }: ServerOptions) {
  const log = pino(
    { base: null, timestamp: stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    process.stderr,
  );
  const registry = new CollectionRegistry(location);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  logRegistry(registry, log);
  const app = createApp({ registry, token, log, stopping: stopping.signal });
  const errorHandler = (error: unknown): Response => {
    const unreadable = error instanceof RequestError && new UsageError(`The request is not valid: ${error.message}.`);
    if (!unreadable) log.error({ err: error }, 'request failed');
    const problem = problemOf(unreadable || error);
    return Response.json({ error: problem }, { status: STATUS_OF[problem.code] });
  };
  const server = createServer({ keepAliveTimeout: 65_000 }, getRequestListener(app.fetch, { errorHandler }));
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new JobError('failed', `The server cannot listen (${messageOf(error)}). Choose another --port or --host.`);
  });
  const bound = server.address() as AddressInfo;
  const shown = /^(0\.0\.0\.0|::)$/.test(bound.address) ? '127.0.0.1' : host;
  const origin = `http://${shown.includes(':') ? `[${shown}]` : shown}:${bound.port}`;

  async function close(): Promise<void> {
    log.info('stopping');
    stopping.abort();
    let open = true;
    server.close(() => {
      open = false;
    });
    for (const until = performance.now() + SHUTDOWN_GRACE; open && performance.now() < until; await sleep(20))
      server.closeIdleConnections();
    server.closeAllConnections();
    await registry.close();
    log.info('stopped');
  }

  // A fault in one collection's background work must not end the others.
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled failure'));
  log.info({ origin }, 'listening');
  return { origin, resumed: registry.resume(), close };
}
