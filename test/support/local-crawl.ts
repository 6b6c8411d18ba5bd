import { onTestFinished } from 'vitest';
import { Collection } from '../../src/app/collection.js';
import { scratchFolder } from './scratch-files.js';

async function all(batches) {
  const items = [];
  for await (const batch of batches) items.push(...batch);
  return items;
}

/** A new collection whose crawler runs in the test's own process, with no delay unless the settings give one. */
export async function localCollection(seeds, settings = {}) {
  const data = scratchFolder();
  const collection = await Collection.open({ data }, true);
  onTestFinished(() => collection.close());
  await collection.configure({ delay: 0, useProxies: false, seeds: [seeds].flat(), ...settings }, 'operator');
  const events = [];
  collection.events.on('event', (event) => event.type !== 'commit' && events.push(event));
  const urls = () => all(collection.urls({}));
  return {
    data,
    collection,
    events,
    urls,
    run: async (options = {}) => (await collection.start(options)).done,
    documents: () => all(collection.documents()),
    /** The outcome of each URL of a site, by path. */
    outcomes: async (site) =>
      Object.fromEntries(
        (await urls())
          .filter(({ url }) => url.startsWith(site.url()))
          .map(({ url, outcome }) => [url.slice(site.origin.length), outcome]),
      ),
  };
}

/** The same, once it has been crawled to the end. */
export async function crawled(seeds, settings = {}) {
  const local = await localCollection(seeds, settings);
  await local.run();
  return local;
}

/** Answers with each route in turn, and with the last from then on. */
export function inTurn(...routes) {
  return (request, response) => answer(routes.length > 1 ? routes.shift() : routes[0], request, response);
}

export function answer(route, request, response) {
  if (typeof route === 'string') response.writeHead(200, { 'content-type': 'text/html' }).end(route);
  else route(request, response);
}

export const after = (ms, route) => (request, response) => setTimeout(answer, ms, route, request, response);
export const hang = () => {};
export const reset = (request) => request.socket.resetAndDestroy();

/** The most of these log entries that were open at once. */
export const mostAtOnce = (log) =>
  Math.max(...log.map(({ at }) => log.filter((one) => one.at <= at && !(one.endedAt <= at)).length));

/** Milliseconds from each request to the next. */
export const gaps = (log) => log.slice(1).map(({ at }, i) => at - log[i].at);
