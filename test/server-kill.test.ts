import { expect, test } from 'vitest';
import { jsonLines } from './support/command.js';
import { startServer, until } from './support/server.js';
import { html, startSite } from './support/site.js';

const pushed = (url, text) => ({
  node: 'crawl-url',
  url,
  status: 'complete',
  items: [{ node: 'crawl-data', 'content-type': 'text/plain', text }],
});

/**
 * Each sender repeats its call until the server dies, and notes those that were acknowledged. None runs far ahead of
 * the slowest, or the crawler would never catch up on a busy machine.
 */
function startLoad(collection, senders, life) {
  const calls = Object.values(senders).map(() => 0);
  const ended = Object.values(senders).map(async (sender, i) => {
    for (;;) {
      const id = `${life}-${calls[i]++}`;
      const reply = await collection.call('POST', '/enqueue', sender.body(id)).catch(() => undefined);
      if (!reply) break;
      expect(reply.body).toMatchObject({ 'n-failed': 0 });
      sender.acknowledged.push(id);
      await until(() => calls[i] < Math.min(...calls) + 6);
    }
    calls[i] = Number.MAX_SAFE_INTEGER / 2;
  });
  return Promise.all(ended);
}

const sender = (body) => ({ body, acknowledged: [] });

/** Kills the server in the midst of the senders' calls, and starts it again. */
async function killUnderLoad(server, senders, life, look = async () => {}) {
  const before = Object.values(senders).map(({ acknowledged }) => acknowledged.length);
  const load = startLoad(server.collection('docs'), senders, life);
  await until(async () => {
    await look();
    return Object.values(senders).every(({ acknowledged }, i) => acknowledged.length >= before[i] + 3 + life);
  });
  await server.stop('SIGKILL');
  await load;
  return startServer({ data: server.data });
}

test.each(['running', 'stopped'])('every acknowledged item outlives SIGKILL, with the crawler %s', async (state) => {
  const site = await startSite({ '*': (request, response) => response.end(html(request.url)) });
  const batch = (id) => Array.from({ length: 10 }, (_, i) => site.url(`/${id}/${i}`));
  const senders = {
    urls: sender((id) => ({ items: batch(id).map((url) => ({ node: 'crawl-url', url })) })),
    notes: sender((id) => pushed(`app://notes/${id}`, `Note ${id}`)),
    checkpoints: sender((id) => ({ items: [{ node: 'crawl-state', name: id, text: id }] })),
  };
  let server = await startServer();
  await server.collection('docs').put({ delay: 0, perHost: 4 });
  if (state === 'running') await server.collection('docs').post('/start');
  for (let life = 0; life < 3; life++) server = await killUnderLoad(server, senders, life);

  const docs = server.collection('docs');
  if (state === 'stopped') await docs.post('/start');
  await docs.statusWhen((status) => status.idle && !status['n-pending-internal'] && !status['n-offline-queue']);
  const present = new Set(jsonLines(await docs.get('/documents?format=jsonl')).map(({ url }) => url));
  const promised = [
    ...senders.urls.acknowledged.flatMap(batch),
    ...senders.notes.acknowledged.map((id) => `app://notes/${id}`),
  ];
  expect(promised.filter((url) => !present.has(url))).toEqual([]);
  for (const id of senders.checkpoints.acknowledged) expect((await docs.get(`/crawl-state?name=${id}`)).text).toBe(id);
});

test('no atomic group is ever partly visible, before SIGKILL or after', async () => {
  const MEMBERS = 6;
  const site = await startSite({
    '*': (request, response) => setTimeout(() => response.end(html(request.url)), 10),
  });
  const group = (name, fetched, synchronization) =>
    sender((id) => ({
      node: 'index-atomic',
      synchronization,
      items: Array.from({ length: MEMBERS }, (_, i) => {
        const url = site.url(`/${name}-${id}/${i}`);
        return i < fetched ? { node: 'crawl-url', url } : pushed(url, `Member ${i} of ${name} ${id}`);
      }),
    }));
  const senders = {
    pushed: group('pushed', 0, 'enqueued'),
    mixed: group('mixed', 2, 'enqueued'),
    awaited: group('awaited', 1, 'indexed'),
  };

  let server = await startServer();
  // One page of the feed is one reading of the database, and ends only where a group does.
  async function wholeGroups() {
    const sizes = new Map();
    for (let after = ''; after !== null; ) {
      const page = await server.collection('docs').get(`/changes?limit=1000&after=${after}`);
      for (const { url } of page.changes) {
        const name = url.split('/')[3];
        sizes.set(name, (sizes.get(name) ?? 0) + 1);
      }
      after = page.next;
    }
    expect([...sizes].filter(([, size]) => size !== MEMBERS)).toEqual([]);
    expect((await server.collection('docs').status())['n-documents'] % MEMBERS).toBe(0);
    return sizes;
  }
  // With room for one document in a commit, only the group itself holds its members together.
  await server.collection('docs').crawl({ indexBuffer: 1, perHost: 4 });
  for (let life = 0; life < 3; life++) {
    server = await killUnderLoad(server, senders, life, wholeGroups);
    await wholeGroups();
  }
  await server.collection('docs').statusWhen((status) => status.idle && !status['n-pending-internal']);
  const visible = await wholeGroups();
  const promised = Object.entries(senders).flatMap(([name, { acknowledged }]) =>
    acknowledged.map((id) => `${name}-${id}`),
  );
  expect(promised.filter((name) => !visible.has(name))).toEqual([]);
});
