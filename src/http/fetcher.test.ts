import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { closedPort, fetcherWith, namesFrom, serve, serveRaw } from '../../test/support/fetch-servers.js';
import { AddressGuard } from './address-guard.js';

const hello = (_, response) => response.end('hello');
const HELLO = 'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello';
const drip = (status, headers) => (_, response) => {
  response.writeHead(status, headers).write('x');
  const timer = setInterval(() => response.write('x'), 20);
  response.on('close', () => clearInterval(timer));
};
const everyNameIsLoopback = () =>
  new AddressGuard([], () => true, namesFrom(new Proxy({}, { get: () => ['127.0.0.1'] })));

describe('requests', () => {
  it('name the crawler, and keep the URL as written less its fragment and userinfo', async () => {
    const server = await serve(hello);
    const about = {
      agentName: 'Bot',
      agentVersion: '2',
      agentDescription: 'docs',
      agentUrl: 'http://bot.test',
      agentEmail: 'a@bot.test',
    };
    await fetcherWith(about)(`http://me:pw@127.0.0.1:${server.port}/a%2fb?q=%E4#top`);
    await fetcherWith({ userAgent: 'Other' })(`${server.origin}/a?`);
    expect(
      server.log.map(({ url, headers }) => [url, headers['user-agent'], headers.from, headers.authorization]),
    ).toEqual([
      ['/a%2fb?q=%E4', 'Bot/2 (docs; http://bot.test; a@bot.test)', 'a@bot.test', undefined],
      ['/a?', 'Other', undefined, undefined],
    ]);
  });

  it('are conditional, unless a validator cannot be sent', async () => {
    const server = await serve((_, response) => response.writeHead(304).end());
    const get = fetcherWith();
    expect((await get(server.origin, { etag: 'W/"1"', lastModified: 'then' })).status).toBe(304);
    expect(server.log[0].headers).toMatchObject({ 'if-none-match': 'W/"1"', 'if-modified-since': 'then' });
    expect((await get(server.origin, { etag: 'a\x01b' })).status).toBe(304);
  });

  it('carry credentials only to their hosts, and never in the record', async () => {
    const server = await serve(hello);
    const credentials = [
      { host: 'API.shop.test', token: 'tok\t', headers: { 'X-Key': 'k' } },
      { host: '*.shop.test', username: 'zoë', password: 'p:w' },
      { host: 'port.test:1', token: 'other' },
      { host: `bücher.test:${server.port}`, token: 'idn' },
    ];
    const get = fetcherWith({ credentials }, everyNameIsLoopback());
    for (const host of ['api.shop.test', 'a.b.shop.test', 'bücher.test', 'shop.test', 'myshop.test', 'port.test']) {
      expect(JSON.stringify((await get(`http://${host}:${server.port}/`)).requestHeaders)).not.toMatch(
        /authorization|x-key/i,
      );
    }
    const basic = `Basic ${Buffer.from('zoë:p:w').toString('base64')}`;
    expect(server.log.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer tok',
      basic,
      'Bearer idn',
      undefined,
      undefined,
      undefined,
    ]);
    expect(server.log.filter(({ headers }) => headers['x-key'])).toHaveLength(1);
  });

  it("of another site's page get no secrets, and a public page's reach nothing private", async () => {
    const server = await serve(hello);
    const names = namesFrom({
      'api.shop.test': ['127.0.0.1'],
      'shop.test': ['127.0.0.1'],
      'blog.test': ['127.0.0.1'],
      'far.test': ['8.8.8.8'],
    });
    const get = fetcherWith(
      { credentials: [{ host: 'api.shop.test', token: 't' }] },
      new AddressGuard([], () => true, names),
    );
    const from = (host) => get(`http://api.shop.test:${server.port}/`, { initiator: `http://${host}/` });
    await from('shop.test');
    await from('blog.test');
    expect((await from('far.test')).outcome).toBe('private-address');
    expect(server.log.map(({ headers }) => headers.authorization)).toEqual(['Bearer t', undefined]);
  });
});

describe('connections', () => {
  it('are reused across errors, unwanted types and compressed replies', async () => {
    const server = await serve(({ url }, response) => {
      response.statusCode = Number(url.slice(1));
      response.setHeader('content-encoding', 'gzip').end(gzipSync('hello'));
    });
    const get = fetcherWith();
    expect(await get(`${server.origin}/404`)).toMatchObject({ status: 404, text: '' });
    expect(await get(`${server.origin}/200`, { wants: () => false })).toMatchObject({ unwanted: true, text: '' });
    await get(`${server.origin}/200`, { stream: async () => {} });
    for (const _ of [1, 2]) expect((await get(`${server.origin}/200`)).body.length).toBe(5);
    expect(server.connections()).toBe(1);
    get.fetcher.close();
    await expect.poll(() => server.sockets.size).toBe(0);
  });

  it('are not kept, nor compression asked for, without http11', async () => {
    const server = await serve(hello);
    const get = fetcherWith({ http11: false });
    for (const _ of [1, 2]) await get(server.origin);
    expect([server.connections(), server.log[0].headers['accept-encoding']]).toEqual([2, 'identity']);
  });

  it.each([
    ['closes', (socket) => socket.end()],
    ['resets', (socket) => socket.resetAndDestroy()],
    ['times out', (socket) => socket.end('HTTP/1.1 408 Timeout\r\n\r\n')],
  ])('are replaced unnoticed when the server %s an idle one', async (_, giveUp) => {
    const server = await serveRaw((socket, count) => (count ? giveUp(socket) : socket.write(HELLO)));
    const get = fetcherWith();
    for (const _ of [1, 2, 3]) expect((await get(server.origin)).text).toBe('hello');
    expect(server.connections()).toBe(3);
  });

  it('are dropped when bytes arrive that nobody asked for', async () => {
    const server = await serveRaw((socket) => socket.write(HELLO));
    await fetcherWith()(server.origin);
    for (const socket of server.sockets) socket.write(HELLO);
    await expect.poll(() => server.sockets.size, { timeout: 20_000 }).toBe(0);
  });

  it('are bounded over all hosts', async () => {
    const server = await serve(hello);
    const get = fetcherWith({}, everyNameIsLoopback());
    for (let i = 0; i < 1050; i++) await get(`http://h${i}.test:${server.port}/`);
    await expect.poll(() => server.sockets.size, { timeout: 5000 }).toBeLessThanOrEqual(1000);
  });

  it('that are refused are named so', async () => {
    expect(await fetcherWith()(`http://127.0.0.1:${await closedPort()}/`)).toMatchObject({
      outcome: 'connection-refused',
      address: '127.0.0.1',
    });
  });
});

describe('the deadline', () => {
  it('ends a silent server, a dripping one, a stalled handshake and a stalled lookup', async () => {
    const [silent, dripping] = [await serveRaw(() => {}), await serve(drip(200))];
    const get = fetcherWith({ timeout: 1 });
    const stalled = fetcherWith(
      { timeout: 1 },
      new AddressGuard([], () => true, { resolve: () => new Promise(() => {}) }),
    );
    const results = await Promise.all([
      get(silent.origin),
      get(dripping.origin),
      get(`https://127.0.0.1:${silent.port}/`),
      stalled('http://a.test/'),
    ]);
    expect(results.map(({ outcome }) => outcome)).toEqual(['read-timeout', 'read-timeout', 'connect-timeout', 'dns']);
    await expect.poll(() => silent.sockets.size + dripping.sockets.size).toBe(0);
  });

  it('is not waited for when the body is not wanted', async () => {
    const get = fetcherWith({ timeout: '1h' });
    expect((await get((await serve(drip(503))).origin)).status).toBe(503);
    const audio = await serve(drip(200, { 'content-type': 'audio/mpeg' }));
    expect((await get(audio.origin, { wants: (type) => type !== 'audio/mpeg' })).unwanted).toBe(true);
    await expect.poll(() => audio.sockets.size).toBe(0);
  });

  it('stands still while a stream is waited on', async () => {
    const server = await serve((_, response) =>
      response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(300_000))),
    );
    let size = 0;
    const stream = async (chunk) => {
      if (size === 0) await sleep(2500);
      size += chunk.length;
    };
    expect(await fetcherWith({ timeout: 2 })(server.origin, { stream })).toMatchObject({ status: 200, text: '' });
    expect(size).toBe(300_000);
    await expect(
      fetcherWith()(server.origin, { stream: () => Promise.reject(new Error('disk full')) }),
    ).rejects.toThrow('disk full');
  });
});

it('aborts many requests through one listener', async () => {
  const server = await serve(() => {});
  const get = fetcherWith();
  const stop = new AbortController();
  const all = Promise.allSettled(Array.from({ length: 100 }, () => get(server.origin, { signal: stop.signal })));
  await expect.poll(() => server.log.length).toBe(100);
  expect(getEventListeners(stop.signal, 'abort')).toHaveLength(1);
  stop.abort('enough');
  expect(await all).toEqual(Array(100).fill({ status: 'rejected', reason: 'enough' }));
  await expect(get(server.origin, { signal: stop.signal })).rejects.toBe('enough');
  await expect.poll(() => server.sockets.size).toBe(0);
});

describe('cookies', () => {
  async function client(settings) {
    const server = await serve(({ url, headers }, response) => {
      const lines = new URL(url, 'http://x').searchParams.getAll('set');
      response.writeHead(200, { 'set-cookie': lines }).end(headers.cookie);
    });
    const get = fetcherWith(settings, everyNameIsLoopback());
    return (place, ...lines) =>
      get(
        `http://${place.replace('/', `:${server.port}/`)}?${new URLSearchParams(lines.map((line) => ['set', line]))}`,
      );
  }

  it('go back by domain, path, scheme and age, and bad ones are dropped', async () => {
    const visit = await client();
    await visit(
      'www.shop.co.uk/a/b',
      'host=1; Path=/',
      'site=2; Domain=.Shop.co.uk; Path=/',
      'deep=3',
      'bare',
      '=; Path=/',
      'far=4; Domain=cdn.test',
      'wide=5; Domain=co.uk',
      'tls=6; Secure',
      'old=7; Max-Age=0',
      `big=${'x'.repeat(5000)}`,
    );
    expect((await visit('www.shop.co.uk/a/c')).text).toBe('deep=3; bare; host=1; site=2');
    expect((await visit('www.shop.co.uk/ab')).text).toBe('host=1; site=2');
    expect((await visit('img.shop.co.uk/')).text).toBe('site=2');
    for (const other of ['other.co.uk/', 'cdn.test/']) expect((await visit(other)).text).toBe('');
    await visit('127.0.0.1/', 'ip=1; Domain=127.0.0.1', 'part=1; Domain=0.0.1');
    expect((await visit('127.0.0.1/')).text).toBe('ip=1');
  });

  it('are reported only when they change', async () => {
    const visit = await client();
    const changes = [];
    for (const line of [
      'a=1',
      'a=1; Max-Age=99',
      'a=2',
      'a=; Expires=Thu, 01 Jan 1970 00:00:00 GMT',
      'a=; Max-Age=0',
    ]) {
      changes.push((await visit('shop.test/', line)).setCookie);
    }
    expect(changes).toEqual([true, false, true, true, false]);
  });

  it('are bounded for each site, join a configured Cookie header, and can be turned off', async () => {
    const visit = await client({ credentials: [{ host: 'shop.test', headers: { cookie: 'mine=1' } }] });
    for (const round of 'ab') await visit('shop.test/', ...Array.from({ length: 150 }, (_, i) => `${round}${i}=1`));
    const sent = (await visit('shop.test/')).text.split('; ');
    expect([sent.length, sent[0], sent.at(-1)]).toEqual([181, 'mine=1', 'b149=1']);
    const without = await client({ cookies: false });
    await without('shop.test/', 'a=1');
    expect((await without('shop.test/')).text).toBe('');
  });
});
