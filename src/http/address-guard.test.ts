import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { fetcherWith, namesFrom, scratchFolder, serve } from '../../test/support/fetch-servers.js';
import { AddressGuard } from './address-guard.js';
import { NameResolver } from './name-resolver.js';

describe('the guard', () => {
  const names = namesFrom({
    'open.test': ['8.8.8.8'],
    'inner.test': ['10.0.0.5'],
    'mixed.test': ['10.0.0.5', '8.8.8.8'],
  });

  it('refuses private addresses, names the mend, and keeps the public ones of a mixed host', async () => {
    const guard = new AddressGuard([], () => false, names);
    expect(await guard.resolve('inner.test.', 80)).toEqual({
      failure: { outcome: 'private-address', detail: expect.stringContaining('--allow-private 10.0.0.5') },
    });
    expect(await guard.resolve('mixed.test', 80)).toEqual({ addresses: ['8.8.8.8'] });
    expect((await guard.resolve('gone.test', 80)).failure.outcome).toBe('dns');
  });

  it('asks about trust only when it must, and remembers only a yes', async () => {
    const trusts = vi.fn(async (_, port) => port === 80);
    await new AddressGuard(['10.0.0.0/8'], trusts, names).resolve('inner.test', 80);
    const guard = new AddressGuard([], trusts, names);
    await guard.resolve('open.test', 80);
    for (const port of [80, 80, 81, 81])
      expect('addresses' in (await guard.resolve('inner.test', port))).toBe(port === 80);
    expect(trusts.mock.calls.map(([, port]) => port)).toEqual([80, 81, 81]);
  });

  it('does not take a failed trust check for a refusal', async () => {
    const guard = new AddressGuard([], () => Promise.reject(new Error('database is down')), names);
    expect((await guard.resolve('inner.test', 80)).failure.outcome).toBe('dns');
  });

  it('stops every spelling of loopback before a connection is made', async () => {
    const server = await serve((_, response) => response.end());
    const get = fetcherWith({}, new AddressGuard([], () => false));
    for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'LOCALHOST.', 'a.localhost']) {
      expect((await get(`http://${host}:${server.port}/`)).outcome, host).toBe('private-address');
    }
    expect(await get.fetcher.addressOf(server.origin)).toBeNull();
    expect(server.connections()).toBe(0);
  });

  it('dials the addresses that it checked, each in turn', async () => {
    const server = await serve((request, response) => response.end(request.headers.host));
    const get = fetcherWith({}, new AddressGuard([], () => true, namesFrom({ 'site.test': ['::1', '127.0.0.1'] })));
    expect(await get(`http://site.test:${server.port}/`)).toMatchObject({
      address: '127.0.0.1',
      text: `site.test:${server.port}`,
    });
    expect(await get.fetcher.addressOf('http://site.test/')).toBe('127.0.0.1');
    expect(await get.fetcher.addressOf('not a URL')).toBeNull();
  });

  it('reaches localhost on IPv6 alone', async ({ skip }) => {
    const server = await serve((_, response) => response.end(), { host: '::1' }).catch(() => skip('no IPv6 loopback'));
    expect((await fetcherWith()(`http://localhost:${server.port}/`)).address).toBe('::1');
    expect((await fetcherWith()(`http://[::1]:${server.port}/`)).status).toBe(200);
  });
});

describe('name lookups', () => {
  /** A name server for which the first label picks the answer. */
  async function resolver() {
    const asked = [];
    const socket = createSocket('udp4').on('message', (query, from) => {
      const label = query.toString('latin1', 13, 13 + query[12]).toLowerCase();
      const end = query.indexOf(0, 12) + 5;
      const ipv4 = query.readUInt16BE(end - 4) === 1;
      if (ipv4) asked.push(label);
      if (label.startsWith('slow') || (label === 'half' && !ipv4)) return;
      const code = { gone: 3, broken: 2 }[label] ?? 0;
      const record = code === 0 && ipv4 ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 192, 0, 2, 7] : [];
      const head = [query[0], query[1], 0x81, 0x80 | code, 0, 1, 0, record.length ? 1 : 0, 0, 0, 0, 0];
      socket.send(Buffer.from([...head, ...query.subarray(12, end), ...record]), from.port, from.address);
    });
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    const hostsFile = join(scratchFolder(), 'hosts');
    writeFileSync(hostsFile, '# 10.0.0.1 wiki\r\nfd00::9 wiki\r\n10.0.0.9\tWiki wiki.test # note\r\n');
    const names = new NameResolver({ servers: [`127.0.0.1:${socket.address().port}`], hostsFile });
    onTestFinished(() => {
      names.cancel();
      socket.close();
    });
    return { names, asked };
  }

  it('reads the hosts file first, and asks once for a name however many want it', async () => {
    const { names, asked } = await resolver();
    expect(await names.resolve('wiki')).toEqual(['10.0.0.9', 'fd00::9']);
    await Promise.all([names.resolve('site.test'), names.resolve('site.test')]);
    expect(await names.resolve('site.test')).toEqual(['192.0.2.7']);
    expect(asked).toEqual(['site']);
  });

  it('tells a missing host from a failing server, and soon asks the latter again', async () => {
    const { names, asked } = await resolver();
    expect(await names.resolve('gone.test')).toEqual({ problem: 'no such host' });
    expect((await names.resolve('broken.test')).problem).toContain('name server failed');
    const before = asked.length;
    await expect.poll(() => names.resolve('broken.test').then(() => asked.length)).toBeGreaterThan(before);
  });

  it('answers while many lookups hang, and without an IPv6 answer', async () => {
    const { names } = await resolver();
    let ended = 0;
    const slow = Array.from({ length: 40 }, (_, i) => names.resolve(`slow${i}.test`).then(() => ended++));
    expect(await names.resolve('half.test')).toEqual(['192.0.2.7']);
    expect(ended).toBe(0);
    names.cancel();
    expect(await Promise.all(slow)).toHaveLength(40);
  });
});
