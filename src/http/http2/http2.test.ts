import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  certificateMaker,
  fetcherWith,
  listen,
  scratchFolder,
  serve,
  serveHttp2,
} from '../../../test/support/fetch-servers.js';
import { hasService } from '../../../test/support/services.js';
import { AddressGuard } from '../address-guard.js';

let certificate: { key: string; cert: string } | undefined;

/** Returns a client that trusts the certificate of this file's servers. */
function trusting(settings = {}, guard = undefined) {
  certificate ??= certificateMaker()('self');
  const caFile = join(scratchFolder(), 'ca.pem');
  writeFileSync(caFile, certificate.cert);
  return fetcherWith({ caFile, ...settings }, guard);
}

const [DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY] = [0, 1, 3, 4, 7];
const [NO_ERROR, PROTOCOL_ERROR, INTERNAL_ERROR, REFUSED_STREAM, CANCEL, HTTP_1_1_REQUIRED] = [0, 1, 2, 7, 8, 13];
const END_STREAM = 1;

const numbers = (...values) => Buffer.from(Uint32Array.from(values).buffer).swap32();
const frame = (type, flags, stream, payload = Buffer.alloc(0)) =>
  Buffer.concat([numbers(payload.length * 256 + type), Buffer.from([flags]), numbers(stream), payload]);
const literal = (text) => [text.length, ...Buffer.from(text, 'latin1')];
/** A head with status 200. */
const head = (stream, ...fields) =>
  frame(HEADERS, 4, stream, Buffer.from([0x88, ...fields.flatMap((pair) => [0, ...pair.flatMap(literal)])]));
const data = (stream, text, flags = 0) => frame(DATA, flags, stream, Buffer.from(text));
const reset = (stream, code) => frame(RST_STREAM, 0, stream, numbers(code));
const goAway = (last, code = NO_ERROR) => frame(GOAWAY, 0, 0, numbers(last, code));
const whole = (stream) => [head(stream), data(stream, 'two', END_STREAM)];

/**
 * A server that writes its HTTP/2 by hand, and answers "one" in HTTP/1.1. `answer` gets a stream's number, the count of
 * requests so far and the socket, and returns frames. `asked` lists the version of each request.
 */
async function scripted(answer, { greeting = frame(SETTINGS, 0, 0), protocols = ['h2', 'http/1.1'] } = {}) {
  const asked = [];
  const http1 = createServer((_, response) => asked.push(1) && response.end('one'));
  const server = createTlsServer({ ...certificate, ALPNProtocols: protocols, noDelay: true }, (socket) => {
    socket.on('error', () => {});
    if (socket.alpnProtocol !== 'h2') return http1.emit('connection', socket);
    socket.write(greeting);
    let [received, at] = [Buffer.alloc(0), 24];
    socket.on('data', (bytes) => {
      received = Buffer.concat([received, bytes]);
      for (; at + 9 <= received.length; at += 9 + received.readUIntBE(at, 3)) {
        if (received[at + 3] !== HEADERS) continue;
        const frames = answer(received.readUInt32BE(at + 5), asked.push(2), socket);
        if (Array.isArray(frames)) socket.write(Buffer.concat(frames));
      }
    });
  });
  const listening = await listen(server);
  return { ...listening, url: `https://127.0.0.1:${listening.port}/`, asked };
}
const endWith = (socket, ...frames) => void socket.end(Buffer.concat(frames));

describe.skipIf(!hasService('openssl'))('HTTP/2', () => {
  it('carries the same requests and replies as HTTP/1.1, on one connection', async () => {
    const get = trusting({ credentials: [{ host: '127.0.0.1', token: 'secret' }] });
    const server = await serveHttp2(async (request, response) => {
      if (request.url === '/old')
        return response.writeHead(301, { location: '/new', 'set-cookie': ['a=1', 'b=2'] }).end('x');
      if (request.headers['if-none-match']) return response.writeHead(304).end();
      response.writeEarlyHints({ link: '</a.css>; rel=preload' });
      const body = gzipSync(`${request.method} ${request.url} ${(await request.toArray()).join('')}`);
      response.writeHead(200, { 'content-encoding': 'gzip', 'content-length': body.length }).addTrailers({ a: 'b' });
      response.end(body);
    }, certificate);
    const { origin } = server;
    const moved = { status: 301, statusText: 'Moved Permanently', location: `${origin}/new`, httpVersion: '2' };
    expect(await get(`${origin}/old`)).toMatchObject({ ...moved, address: '127.0.0.1', setCookie: true });
    const page = await get(`${origin}/a b?`);
    expect([page.text, page.rawHeaders.filter((name) => name.startsWith(':'))]).toEqual(['GET /a%20b? ', []]);
    const sent = { ':authority': `127.0.0.1:${server.port}`, cookie: 'a=1; b=2', authorization: 'Bearer secret' };
    expect(server.log[1].headers).toMatchObject(sent);
    expect((await get(origin, { method: 'POST', body: Buffer.alloc(200_000, 'q') })).text).toHaveLength(200_007);
    expect(await get(origin, { method: 'HEAD' })).toMatchObject({ status: 200, text: '' });
    expect((await get(origin, { etag: '"1"' })).status).toBe(304);
    expect((await get(origin, { headers: { a: 'b\r\nc: d' } })).detail).toContain('the value of a is not valid');
    expect(server.connections()).toBe(1);
  });

  it('asks for the site that a configured Host header names, as HTTP/1.1 does', async () => {
    const get = trusting({ credentials: [{ host: '127.0.0.1', headers: { host: 'staging.test' } }] });
    const server = await serveHttp2(({ headers }, response) => response.end(headers[':authority']), certificate);
    expect(await get(server.origin)).toMatchObject({ text: 'staging.test', httpVersion: '2' });
  });

  it.each([{ http2: false }, { http11: false }])('is not offered with %j', async (settings) => {
    const get = trusting(settings);
    expect((await get((await scripted(whole)).url)).text).toBe('one');
  });

  it('passes the guard for each origin, though a connection to the same server is open', async () => {
    const get = trusting({}, new AddressGuard([], (hostname) => hostname === '127.0.0.1'));
    const server = await scripted(whole);
    expect((await get(server.url)).text).toBe('two');
    expect((await get(`https://localhost:${server.port}/`)).outcome).toBe('private-address');
  });

  it("goes through a proxy's tunnel", async () => {
    const { origin, connections } = await serve(() => {}, { tunnels: true });
    const get = trusting({ proxies: [origin] });
    const { url } = await scripted(whole);
    for (const _ of [1, 2]) expect(await get(url)).toMatchObject({ text: 'two', proxied: true, address: null });
    expect(connections()).toBe(1);
  });

  it('shares a connection among as many requests as the server allows', async () => {
    const get = trusting();
    const waiting = [];
    const server = await serveHttp2(
      ({ url }, response) => {
        if (url === '/') response.end();
        else if (waiting.push(() => response.end(url)) === 4) for (const answer of waiting) answer();
      },
      { ...certificate, settings: { maxConcurrentStreams: 3 } },
    );
    await get(server.origin);
    const paths = ['/a', '/b', '/c', '/d'];
    expect(await Promise.all(paths.map(async (path) => (await get(server.origin + path)).text))).toEqual(paths);
    expect(server.connections()).toBe(2);
    get.fetcher.close();
    await expect.poll(() => server.sockets.size).toBe(0);
  });

  it('cancels only the stream that is too long, unwanted or aborted', async () => {
    const get = trusting();
    const codes = [];
    const abort = new AbortController();
    const server = await serveHttp2(({ url, stream }, response) => {
      if (url === '/') return response.end('hello');
      stream.on('close', () => codes.push(stream.rstCode));
      if (url === '/aborted') return abort.abort(new Error('stop'));
      const pour = () => response.write(Buffer.alloc(65_536), (error) => error || setImmediate(pour));
      pour();
    }, certificate);
    const { body, truncated } = await get(`${server.origin}/endless`, { maxBytes: 3_000_000 });
    expect([body.length, truncated]).toEqual([3_000_000, true]);
    expect((await get(`${server.origin}/endless`, { wants: () => false })).unwanted).toBe(true);
    await expect(get(`${server.origin}/aborted`, { signal: abort.signal })).rejects.toThrow('stop');
    expect([(await get(server.origin)).text, server.connections()]).toEqual(['hello', 1]);
    await expect.poll(() => codes).toEqual([CANCEL, CANCEL, CANCEL]);
  });

  it('holds a server back for a slow reader, and serves other requests meanwhile', async () => {
    const get = trusting();
    let written = 0;
    const server = await serveHttp2(({ url }, response) => {
      const pour = () => (++written > 100 ? response.end() : response.write(Buffer.alloc(65_536), pour));
      url === '/' ? response.end('hello') : pour();
    }, certificate);
    let [read, writtenMeanwhile] = [0, 0];
    async function stream(piece) {
      for (let n = 0; read === 0 && n < 100; n++) expect((await get(server.origin)).text).toBe('hello');
      writtenMeanwhile ||= written;
      read += piece.length;
    }
    await get(`${server.origin}/large`, { stream });
    expect([read, server.connections()]).toEqual([100 * 65_536, 1]);
    expect(writtenMeanwhile).toBeLessThan(40);
  });

  it('gives a slow reader the whole of a reply whose connection has closed since', async () => {
    const get = trusting();
    let finish = () => {};
    const server = await scripted((id, _, socket) => {
      finish = () => endWith(socket, data(id, 'b'), data(id, 'c', END_STREAM));
      return [head(id), data(id, 'a')];
    });
    let text = '';
    async function stream(piece) {
      if (!text) finish();
      text += piece;
      await expect.poll(() => server.sockets.size).toBe(0);
    }
    expect([(await get(server.url, { stream })).status, text]).toEqual([200, 'abc']);
  });

  it.each([
    ['refuses the stream', (id) => [reset(id, REFUSED_STREAM)]],
    ['goes away before it', (id) => [goAway(id - 2)]],
    ['goes away with an error', (id) => [goAway(id - 2, INTERNAL_ERROR)]],
    ['has closed the connection', (_, socket) => void socket.destroy()],
  ])('sends a request again on a new connection if the server %s', async (_, refuse) => {
    const get = trusting();
    const server = await scripted((id, count, socket) => (count === 2 ? refuse(id, socket) : whole(id)));
    await get(server.url);
    expect((await get(server.url, { method: 'POST' })).text).toBe('two');
    expect([server.asked, server.connections()]).toEqual([[2, 2, 2], 2]);
  });

  it('finishes a request that a GOAWAY includes, and then leaves the connection', async () => {
    const get = trusting();
    const server = await scripted((id) => [goAway(id), ...whole(id)]);
    for (const _ of [1, 2]) expect((await get(server.url)).text).toBe('two');
    expect([server.asked, server.connections()]).toEqual([[2, 2], 2]);
    await expect.poll(() => server.sockets.size).toBe(0);
  });

  it.each([
    ['asks for it', (id) => [reset(id, HTTP_1_1_REQUIRED)]],
    ['asks for it as it goes away', (id) => [goAway(id, HTTP_1_1_REQUIRED)]],
    ['refuses every stream', (id) => [reset(id, REFUSED_STREAM)]],
    ['always goes away', () => [goAway(0)]],
    ['blames the protocol', (id) => [goAway(id, PROTOCOL_ERROR)]],
    ['sends a forbidden header', (id) => [head(id, ['connection', 'close']), data(id, 'two', END_STREAM)]],
    ['sends a name in capitals', (id) => [head(id, ['Server', 'x']), data(id, 'two', END_STREAM)]],
    ['sends a head that cannot be unpacked', (id) => [frame(HEADERS, 4, id, Buffer.from([0xff, 0xff, 0x7f]))]],
    ['sends a body with no head', (id) => [data(id, 'two', END_STREAM)]],
    ['answers in HTTP/1.1', () => {}, 'HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n'],
    ['hangs up with no settings', (_, __, socket) => void socket.destroy(), ''],
  ])('turns to HTTP/1.1, and stays with it, if the server %s', async (_, answer, greeting = undefined) => {
    const get = trusting({ timeout: '10s' });
    const server = await scripted(answer, { greeting });
    for (const _ of [1, 2]) expect(await get(server.url)).toMatchObject({ text: 'one', httpVersion: '1.1' });
    expect(server.asked.slice(-2)).toEqual([1, 1]);
    expect(server.connections()).toBeLessThanOrEqual(3);
  });

  const begun = (id, ...fields) => [head(id, ...fields), data(id, 'tw')];
  it.each([
    ['resets the stream', (id) => [reset(id, INTERNAL_ERROR)], 'connection-reset'],
    ['cancels the stream', (id) => [reset(id, CANCEL)], 'connection-reset'],
    ['resets it with no error', (id) => [reset(id, NO_ERROR)], 'connection-reset'],
    ['hangs up', (_, __, socket) => endWith(socket), 'connection-reset'],
    ['resets the body', (id) => [...begun(id), reset(id, INTERNAL_ERROR)], 'incomplete-reply'],
    ['cancels the body', (id) => [...begun(id), reset(id, CANCEL)], 'incomplete-reply'],
    ['resets the body with no error', (id) => [...begun(id), reset(id, NO_ERROR)], 'incomplete-reply'],
    ['hangs up in the body', (id, _, socket) => endWith(socket, ...begun(id)), 'incomplete-reply'],
    ['goes away in the body', (id) => [...begun(id), goAway(id, INTERNAL_ERROR)], 'incomplete-reply'],
    ['sends less than it said', (id) => [...begun(id, ['content-length', '9']), data(id, '', END_STREAM)], 'bad-reply'],
  ])('fails if the server %s, and leaves the next try to HTTP/1.1', async (_, answer, outcome) => {
    const get = trusting({ timeout: '10s' });
    const server = await scripted(answer);
    expect([(await get(server.url)).outcome, server.asked]).toEqual([outcome, [2]]);
    expect((await get(server.url)).text).toBe('one');
  });

  it('takes a body of the declared length for whole, though a reset ends it', async () => {
    const get = trusting();
    const server = await scripted((id) => [...begun(id, ['content-length', '2']), reset(id, NO_ERROR)]);
    expect((await get(server.url)).text).toBe('tw');
  });

  it('does not repeat a POST that the server may have acted on', async () => {
    const get = trusting();
    const server = await scripted((id) => [head(id, ['connection', 'close'])]);
    expect([(await get(server.url, { method: 'POST' })).outcome, server.asked]).toEqual(['bad-reply', [2]]);
  });

  it('times out on silence, and leaves the next try to HTTP/1.1', async () => {
    const get = trusting({ timeout: '3s' });
    const servers = [await scripted(() => {}), await scripted((id) => begun(id))];
    const tries = servers.map(async ({ url }) => [(await get(url)).outcome, (await get(url)).text]);
    expect(await Promise.all(tries)).toEqual(Array(2).fill(['read-timeout', 'one']));
  });

  it('keeps to HTTP/2 after a failure if the server speaks nothing else', async () => {
    const get = trusting();
    const answer = (id, count) => (count === 1 ? [reset(id, INTERNAL_ERROR)] : whole(id));
    const server = await scripted(answer, { protocols: ['h2'] });
    expect((await get(server.url)).outcome).toBe('connection-reset');
    for (const _ of [1, 2]) expect((await get(server.url)).text).toBe('two');
  });

  it('gives up on a server that speaks nothing else and refuses every stream', async () => {
    const get = trusting();
    const server = await scripted((id) => [reset(id, REFUSED_STREAM)], { protocols: ['h2'] });
    expect([(await get(server.url)).detail, server.asked]).toEqual([
      expect.stringContaining('REFUSED_STREAM'),
      [2, 2, 2],
    ]);
  });

  it('reads many headers, and refuses too many', async () => {
    const get = trusting();
    const server = await serveHttp2(
      ({ url }, response) => {
        for (let n = 0; n < Number(url.slice(1)); n++) response.setHeader(`x-${n}`, 'v'.repeat(100));
        response.end('hello');
      },
      { ...certificate, maxSendHeaderBlockLength: 2 ** 20 },
    );
    expect(await get(`${server.origin}/500`)).toMatchObject({ text: 'hello', httpVersion: '2' });
    expect((await get(`${server.origin}/3000`)).failure).toBeDefined();
    expect((await get(`${server.origin}/3000`)).detail).toContain('headers are longer than 256 KiB');
  });

  it('settles on any damage to a reply, and leaves no connection behind', async () => {
    const get = trusting({ timeout: '3s' });
    const sound = Buffer.concat([
      head(1, ['content-length', '5']),
      data(1, 'tw'),
      goAway(1),
      data(1, 'ice', END_STREAM),
    ]);
    const edit = fc.tuple(fc.nat(sound.length - 1), fc.oneof(fc.nat(255), fc.nat(9)));
    const replies = fc.sample(fc.array(edit, { maxLength: 3 }), { seed: 5, numRuns: 100 }).map((edits) => {
      const reply = Buffer.from(sound);
      for (const [at, byte] of edits) reply[at] = byte;
      return reply;
    });
    const server = await scripted((_, count) => [replies[count % replies.length]], { protocols: ['h2'] });
    const exchanges = await Promise.all(replies.map(() => get(server.url)));
    expect(exchanges.filter(({ failure, status }) => !failure && !status)).toEqual([]);
    get.fetcher.close();
    await expect.poll(() => server.sockets.size).toBe(0);
  });
});
