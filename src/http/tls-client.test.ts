import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { certificateMaker, fetcherWith, scratchFolder, serve } from '../../test/support/fetch-servers.js';
import { hasService } from '../../test/support/services.js';

const hello = (request, response) => response.end(`hello ${request.socket.servername}`);

describe.skipIf(!hasService('openssl'))('TLS', () => {
  it('trusts caFile, as an editor saves it, and keeps the connection', async () => {
    const make = certificateMaker();
    const root = make('root', { authority: true });
    writeFileSync(root.path, `\ufeff${root.cert}# ours\n`.replaceAll('\n', '\r\n'));
    const server = await serve(hello, { tls: make('leaf', { issuer: 'root' }) });
    const get = fetcherWith({ caFile: root.path });
    for (const _ of [1, 2]) expect((await get(`https://localhost:${server.port}/`)).text).toBe('hello localhost');
    expect(server.connections()).toBe(1);
    expect((await get(`https://127.0.0.1:${server.port}/`)).text).toBe('hello false');
    expect((await fetcherWith()(`https://localhost:${server.port}/`)).outcome).toBe('tls');
  });

  it('names the cause of each failure', async () => {
    const make = certificateMaker();
    const get = fetcherWith({ caFile: make('root', { authority: true }).path });
    make('middle', { authority: true, issuer: 'root' });
    const stranger = make('stranger', { authority: true });
    const foreign = make('foreign', { issuer: 'stranger' });
    for (const [cause, tls] of [
      ['intermediate certificate', make('a', { issuer: 'middle' })],
      ['expired', make('b', { issuer: 'root', days: -1 })],
      ['another name', make('c', { issuer: 'root', names: 'DNS:other.test' })],
      ['self-signed', make('d')],
      ['unknown authority', { key: foreign.key, cert: foreign.cert + stranger.cert }],
      ['older than 1.2', { ...make('e', { issuer: 'root' }), minVersion: 'TLSv1', maxVersion: 'TLSv1.1' }],
      ['does not speak TLS', undefined],
    ]) {
      const { failure } = await get(`https://127.0.0.1:${(await serve(hello, { tls })).port}/`);
      expect(failure).toEqual({ outcome: 'tls', detail: expect.stringContaining(cause) });
    }
  });
});

it('refuses a caFile that is missing, not PEM or damaged', () => {
  const caFile = join(scratchFolder(), 'ca.pem');
  const refusal = (text) => expect.objectContaining({ name: 'UsageError', message: expect.stringContaining(text) });
  expect(() => fetcherWith({ caFile })).toThrow(refusal('cannot be read'));
  writeFileSync(caFile, 'hello');
  expect(() => fetcherWith({ caFile })).toThrow(refusal('no PEM certificate'));
  writeFileSync(caFile, '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----');
  expect(() => fetcherWith({ caFile })).toThrow(refusal('damaged'));
});
