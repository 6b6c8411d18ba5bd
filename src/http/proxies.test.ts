import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  certificateMaker,
  closedPort,
  fetcherWith,
  listen,
  namesFrom,
  scratchFolder,
  serve,
  serveRaw,
} from '../../test/support/fetch-servers.js';
import { hasService } from '../../test/support/services.js';
import { AddressGuard } from './address-guard.js';
import { proxyChooser } from './proxies.js';

afterEach(() => vi.unstubAllEnvs());
const hello = (_, response) => response.end('hello');
const splice = (socket, port) =>
  socket
    .pipe(connect(port, '127.0.0.1').on('error', () => socket.destroy()))
    .pipe(socket)
    .on('error', () => {});

async function tinyproxy() {
  const port = await closedPort();
  const file = join(scratchFolder(), 'tinyproxy.conf');
  writeFileSync(file, `Port ${port}\nListen 127.0.0.1\nTimeout 60\nBasicAuth user s3cret\n`);
  const child = spawn('tinyproxy', ['-d', '-c', file], { stdio: 'ignore' });
  onTestFinished(() => child.kill('SIGKILL'));
  await vi.waitFor(() => once(connect(port, '127.0.0.1').end().resume(), 'connect'), 30_000);
  return port;
}

/** SOCKS 4, and SOCKS 5 with the password "p@ss". Whatever host is asked for, it connects to loopback. */
async function socksServer() {
  const asked = [];
  const server = createServer(async (socket) => {
    const next = async (reply) => {
      if (reply) socket.write(Buffer.from(reply));
      return (await once(socket, 'data').catch(() => [Buffer.alloc(0)]))[0];
    };
    const greeting = await next();
    if (greeting[0] === 4) {
      asked.push(greeting.subarray(4, 8).join('.'));
      socket.write(Buffer.from([0, 90, 0, 0, 0, 0, 0, 0]));
      return splice(socket, greeting.readUInt16BE(2));
    }
    if (!(await next([5, 2])).toString().endsWith('p@ss')) return socket.end(Buffer.from([1, 1]));
    const order = await next([1, 0]);
    asked.push(order[3] === 3 ? order.subarray(5, -2).toString() : order.subarray(4, 8).join('.'));
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    splice(socket, order.readUInt16BE(order.length - 2));
  });
  return { ...(await listen(server)), asked };
}

describe.skipIf(!hasService('tinyproxy') || !hasService('openssl'))('tinyproxy', () => {
  it('carries http and https, reached with or without TLS, and keeps its login from the site', async () => {
    const tls = certificateMaker()('self');
    const [plain, secure, port] = [await serve(hello), await serve(hello, { tls }), await tinyproxy()];
    const front = await listen(createTlsServer(tls, (socket) => splice(socket, port)));
    for (const proxy of [`http://user:s3cret@127.0.0.1:${port}`, `https://user:s3cret@localhost:${front.port}`]) {
      const get = fetcherWith({ proxies: [proxy], caFile: tls.path });
      for (const url of [plain.origin, `https://127.0.0.1:${secure.port}/`]) {
        for (const _ of [1, 2]) expect(await get(url)).toMatchObject({ text: 'hello', proxied: true, address: null });
      }
    }
    expect(plain.log.map(({ headers }) => headers.via)).toEqual(Array(4).fill(expect.stringContaining('tinyproxy')));
    expect([...plain.log, ...secure.log].filter(({ headers }) => headers['proxy-authorization'])).toEqual([]);
    expect(secure.connections()).toBe(2);
  });

  it('is named as the cause when it wants a login', async () => {
    const [site, port] = [await serve(hello), await tinyproxy()];
    for (const scheme of ['http', 'https']) {
      const { failure } = await fetcherWith({ proxies: [`http://127.0.0.1:${port}`] })(
        `${scheme}://127.0.0.1:${site.port}/`,
      );
      expect(failure).toEqual({ outcome: 'proxy', detail: expect.stringContaining('username and password') });
    }
  });
});

it.skipIf(!hasService('openssl'))('speaks each kind of SOCKS, in turn', async () => {
  const tls = certificateMaker()('self');
  const [plain, secure, socks] = [await serve(hello), await serve(hello, { tls }), await socksServer()];
  const proxies = ['socks4', 'socks5', 'socks5h'].map((scheme) => `${scheme}://u:p%40ss@127.0.0.1:${socks.port}`);
  const get = fetcherWith({ proxies, caFile: tls.path });
  for (const url of [`http://localhost:${plain.port}/`, `https://localhost:${secure.port}/`]) {
    for (let i = 0; i < 6; i++) expect((await get(url)).text).toBe('hello');
  }
  expect(socks.asked).toEqual(['127.0.0.1', '127.0.0.1', 'localhost', '127.0.0.1', '127.0.0.1', 'localhost']);
});

it('blames a proxy that is down, silent or refuses the login, without showing the login', async () => {
  const [site, silent, socks] = [await serve(hello), await serveRaw(() => {}), await socksServer()];
  for (const [scheme, port] of [
    ['http', await closedPort()],
    ['http', silent.port],
    ['socks5', silent.port],
    ['socks5', socks.port],
  ]) {
    const { failure } = await fetcherWith({ proxies: [`${scheme}://u:hunter2@127.0.0.1:${port}`], timeout: 0.5 })(
      `https://127.0.0.1:${site.port}/`,
    );
    expect(failure).toEqual({ outcome: 'proxy', detail: expect.not.stringContaining('hunter2') });
  }
  await expect.poll(() => silent.sockets.size).toBe(0);
});

describe('the guard', () => {
  const guard = (trusts) => new AddressGuard([], trusts, namesFrom({ 'inner.test': ['10.0.0.5'] }));

  it('applies to targets, and to proxies from the settings', async () => {
    const proxy = await serve(hello);
    const get = fetcherWith(
      { proxies: [proxy.origin] },
      guard((_, port) => port === proxy.port),
    );
    expect((await get('http://inner.test/')).outcome).toBe('private-address');
    for (const host of ['wiki', 'db.internal']) expect((await get(`http://${host}/`)).outcome).toBe('dns');
    expect((await get('http://only-the-proxy-knows.test/a')).text).toBe('hello');
    expect(
      (
        await fetcherWith(
          { proxies: [proxy.origin] },
          guard(() => false),
        )('http://site.test/')
      ).detail,
    ).toContain('--allow-private');
    expect(proxy.log.map(({ url }) => url)).toEqual(['http://only-the-proxy-knows.test/a']);
  });

  it("trusts the environment's proxy, which loopback targets bypass", async () => {
    const [proxy, site] = [await serve(hello), await serve(hello)];
    vi.stubEnv('http_proxy', proxy.origin);
    vi.stubEnv('no_proxy', 'unused.test');
    const get = fetcherWith(
      {},
      guard((_, port) => port === site.port),
    );
    expect(await get('http://site.test/')).toMatchObject({ status: 200, proxied: true });
    expect(await get(site.origin)).toMatchObject({ status: 200, proxied: false });
    expect(proxy.log).toHaveLength(1);
  });
});

it('reads the usual environment variables', () => {
  const choose = (env, url, settings) =>
    proxyChooser({ proxies: [], useProxies: true, ...settings }, env)(new URL(url))?.hostname;
  const env = {
    HTTP_PROXY: 'upper:1',
    http_proxy: 'lower:1',
    ALL_PROXY: 'socks5://all',
    NO_PROXY: '.a.test, B.test:8080 10.0.0.0/8,::1',
  };
  expect(['http://x.test', 'https://x.test', 'http://b.test', 'http://aa.test'].map((url) => choose(env, url))).toEqual(
    ['lower', 'all', 'lower', 'lower'],
  );
  for (const url of ['http://a.test', 'https://x.a.test', 'http://b.test:8080', 'http://10.1.1.1', 'http://[::1]'])
    expect(choose(env, url)).toBeUndefined();
  expect(choose({ ...env, no_proxy: '*' }, 'http://x.test')).toBeUndefined();
  expect(choose(env, 'http://x.test', { proxies: ['http://set'] })).toBe('set');
  expect(choose(env, 'http://x.test', { proxies: ['http://set'], useProxies: false })).toBeUndefined();
  expect(() => choose({ HTTPS_PROXY: 'ftp://u:hunter2@x' }, 'http://x.test')).toThrow(
    /^HTTPS_PROXY is not(?!.*hunter2)/,
  );
});
