import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fetcherWith, serve, serveRaw } from '../../test/support/fetch-servers.js';

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1')));
const OK = 'HTTP/1.1 200 OK\r\n';

/** Fetches a reply that is sent whole, and again in pieces, and requires the same result. */
async function fetchRaw(reply, request) {
  const bytes = join(reply);
  const results = [];
  for (const step of [bytes.length, Math.max(3, Math.ceil(bytes.length / 40))]) {
    const server = await serveRaw(async (socket) => {
      for (let at = 0; at < bytes.length; at += step) {
        socket.write(bytes.subarray(at, at + step));
        await sleep(1);
      }
      socket.end();
    });
    results.push(await fetcherWith()(`${server.origin}/dir/page`, request));
  }
  const [whole, pieces] = results.map(({ status, text, outcome, truncated }) => ({ status, text, outcome, truncated }));
  expect(pieces).toEqual(whole);
  return results[0];
}

describe('heads', () => {
  it.each(
    Object.entries({
      'bare line feeds': 'HTTP/1.0 200 OK\nA: b\n\nhello',
      'mixed line ends': `${OK}A: b\n\r\nhello`,
      'a control byte': `${OK}A: b\x01\x7f\x00c\r\n\r\nhello`,
      'a line without a colon': `${OK}Warning in line 3\r\n: x\r\n\r\nhello`,
      'odd names': `${OK}X Powered By: x\r\nN\xe4me: x\r\nconstructor: x\r\n__proto__: x\r\nContent-Length : 5\r\n\r\nhello!`,
      'a folded line': `${OK}A: b\r\n\tc\r\n\r\nhello`,
      'no reason phrase': 'HTTP/1.1 200\r\n\r\nhello',
      'a sloppy status line': 'http/1.1  200OK\r\n\r\nhello',
      'another version': 'HTTP/2 200 OK\r\n\r\nhello',
      'blank lines first': `\r\n\r\n${OK}\r\nhello`,
      'a byte order mark first': `\xef\xbb\xbf${OK}\r\nhello`,
      'interim replies': `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n${OK}\r\nhello`,
      'a repeated length': `${OK}Content-Length: 5\r\nContent-Length: 5, 5\r\n\r\nhello`,
      'an unreadable length': `${OK}Content-Length: -1\r\n\r\nhello`,
      'bytes past the length': `${OK}Content-Length: 5\r\n\r\nhello and more`,
      'a second reply': `${OK}Content-Length: 5\r\n\r\nhello${OK}Content-Length: 3\r\n\r\nbye`,
      'a length and chunks': `${OK}Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n`,
      'chunked twice': `${OK}Transfer-Encoding: chunked\r\nTransfer-Encoding: Chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n`,
      'sloppy chunks': `${OK}Transfer-Encoding: chunked\r\n\r\n2  \r\nhe\r\n3;x=y\nllo\n0\r\nT: v\r\n\r\n`,
      'an unknown transfer coding': `${OK}Transfer-Encoding: identity\r\nContent-Length: 5\r\n\r\nhello`,
      'an offer to upgrade': `${OK}Upgrade: h2\r\nConnection: Upgrade\r\nContent-Length: 5\r\n\r\nhello`,
      'a long header': `${OK}Link: ${'x'.repeat(200_000)}\r\n\r\nhello`,
    }),
  )('reads a reply with %s', async (_, reply) => {
    expect(await fetchRaw(reply)).toMatchObject({ status: 200, text: 'hello' });
  });

  it.each([
    ['bad-reply', 'another protocol', 'SSH-2.0-OpenSSH\r\n'],
    ['bad-reply', 'two lengths', `${OK}Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello`],
    ['bad-reply', 'headers past the limit', `${OK}Link: ${'x'.repeat(300_000)}\r\n\r\n`],
    ['bad-reply', 'headers without end', `${OK}${'A: b\r\n'.repeat(100_000)}`],
    ['bad-reply', 'a bad chunk', `${OK}Transfer-Encoding: chunked\r\n\r\nxyz\r\n`],
    ['bad-reply', 'an upgrade', 'HTTP/1.1 101 Switching\r\nUpgrade: h2c\r\nConnection: Upgrade\r\n\r\n'],
    ['incomplete-reply', 'half a head', `${OK}Content-`],
    ['incomplete-reply', 'half a body', `${OK}Content-Length: 9\r\n\r\nhello`],
    ['incomplete-reply', 'no last chunk', `${OK}Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n`],
    ['connection-reset', 'nothing', ''],
  ])('gives %s for %s', async (outcome, _, reply) => {
    expect((await fetchRaw(reply)).outcome).toBe(outcome);
  });

  it('combines repeated headers', async () => {
    const lines = [
      'X-Robots-Tag: a',
      'X-Robots-Tag: b',
      'Content-Type: text/plain',
      'Content-Type: text/html; charset=gbk',
      'Content-Type: text/html',
      'ETag: 1',
      'ETag: 2',
    ];
    expect((await fetchRaw(`${OK}${lines.join('\r\n')}\r\n\r\n`)).headers).toEqual({
      'x-robots-tag': 'a, b',
      'content-type': 'text/html; charset=gbk',
      etag: '1',
    });
  });

  it.each([
    [301, 'Location: /st\xc3\xa4dte?q=\xe4#top', '/st%C3%A4dte?q=%E4'],
    [302, 'Location: ../a b', '/a%20b'],
    [302, 'Location: //user:pw@b\xc3\xbccher.test\\x', 'http://xn--bcher-kva.test/x'],
    [302, 'Location: file:///etc/hosts', null],
    [302, 'Location: http://[', null],
    [302, 'Location:', null],
    [201, 'Location: /made', null],
    [200, 'Refresh: 0;URL="next"', '/dir/next'],
    [200, 'Refresh: 1, /next', '/next'],
    [200, 'Refresh: 0; url=page', null],
    [200, 'Refresh: 0', null],
    [200, 'Refresh: 900; url=/signed-out', null],
  ])('finds the target of %i with %s', async (status, header, target) => {
    const { location } = await fetchRaw(`HTTP/1.1 ${status} X\r\n${header}\r\n\r\n`);
    expect(location?.replace(/^http:\/\/127[^/]*/, '') ?? null).toBe(target);
  });

  it('settles on any damage to a reply', async () => {
    const sound = join(
      `${OK}Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n19\r\n`,
      gzipSync('hello'),
      '\r\n0\r\n\r\n',
    );
    let reply = sound;
    const server = await serveRaw((socket) => socket.end(reply));
    const get = fetcherWith({ http11: false });
    const edits = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.oneof(fc.nat(255), fc.constantFrom(10, 13, 32, 49))), {
      maxLength: 3,
    });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        reply = Buffer.from(sound);
        for (const [at, byte] of changes) reply[at] = byte;
        expect((await get(server.origin)).outcome).not.toBe('read-timeout');
      }),
      { seed: 3, numRuns: 500 },
    );
  });
});

describe.each([
  ['small', 'hello hello hello'],
  ['large', createHash('shake128', { outputLength: 200_000 }).digest('hex')],
])('a %s compressed body', (_, text) => {
  const gzip = gzipSync(text);
  const framed = (coding, body) =>
    join(`${OK}Content-Encoding: ${coding}\r\nContent-Length: ${body.length}\r\n\r\n`, body);

  it.each([
    ['gzip', 'gzip', gzip],
    ['an old name', 'X-GZip', gzip],
    ['brotli', 'br', brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })],
    ['deflate', 'deflate', deflateSync(text)],
    ['raw deflate', 'deflate', deflateRawSync(text)],
    ['two codings', 'deflate, identity, gzip', gzipSync(deflateSync(text))],
    ['bytes after the data', 'gzip', join(gzip, '<!-- 4ms -->')],
    ['no trailer', 'gzip', gzip.subarray(0, -8)],
    ['a wrong checksum', 'gzip', join(gzip.subarray(0, -8), 'ABCDEFGH')],
    ['a file name', 'gzip', join('\x1f\x8b\x08\x0c\0\0\0\0\0\x03\x02\0xxpage.html\0', gzip.subarray(10))],
    ['two members', 'gzip', join(gzipSync(text.slice(0, 6)), gzipSync(text.slice(6)))],
    ['an unknown coding', 'UTF-8', text],
  ])('is read with %s', async (_, coding, body) => {
    expect(await fetchRaw(framed(coding, body))).toMatchObject({ text, truncated: false });
  });

  const inChunks = (headers, body) =>
    join(`${OK}${headers}\r\n\r\n${body.length.toString(16)}\r\n`, body, '\r\n0\r\n\r\n');

  it.each([
    ['Transfer-Encoding: gzip, chunked', gzip],
    ['Transfer-Encoding: X-GZIP ;level=9,Chunked', gzip],
    [
      'Transfer-Encoding: deflate\r\nTransfer-Encoding: gzip\r\nTransfer-Encoding: chunked',
      gzipSync(deflateSync(text)),
    ],
    ['Transfer-Encoding: gzip, chunked\r\nContent-Encoding: deflate', gzipSync(deflateSync(text))],
    ['Transfer-Encoding: chunked, gzip', gzip],
    ['Transfer-Encoding: identity, chunked\r\nContent-Encoding: none', text],
    ['Transfer-Encoding: chunked\r\nContent-Encoding: made-up', text],
  ])('is read from chunks with %j', async (headers, body) => {
    expect(await fetchRaw(inChunks(headers, body))).toMatchObject({ text, truncated: false });
  });

  it('with a transfer coding and no chunks ends with the connection, whatever its Content-Length', async () => {
    const reply = join(`${OK}Transfer-Encoding: gzip\r\nContent-Length: 5\r\n\r\n`, gzip);
    expect(await fetchRaw(reply)).toMatchObject({ text, truncated: false });
  });

  it.each([
    ['Transfer-Encoding: zstd, chunked', 'zstd'],
    ['Transfer-Encoding: compress, chunked', 'compress'],
    ['Transfer-Encoding: made-up, chunked', 'made-up'],
    ['Transfer-Encoding: chunked\r\nContent-Encoding: x-compress', 'compress'],
    ['Transfer-Encoding: chunked\r\nContent-Encoding: made-up', 'made-up'],
  ])('fails by name with %j', async (headers, name) => {
    const failure = { outcome: 'bad-compression', detail: expect.stringContaining(name) };
    expect(await fetchRaw(inChunks(headers, gzip))).toMatchObject(failure);
  });

  it('is cut at the cap, and not flagged when it just fits', async () => {
    expect(await fetchRaw(framed('gzip', gzip), { maxBytes: 7 })).toMatchObject({
      text: text.slice(0, 7),
      truncated: true,
    });
    expect(await fetchRaw(framed('gzip', gzip), { maxBytes: text.length })).toMatchObject({
      truncated: false,
      wireBytes: gzip.length,
    });
  });

  it('that lacks its end is flagged if the reply was whole, and fails if the connection may have dropped', async () => {
    const open = gzipSync(text, { finishFlush: constants.Z_SYNC_FLUSH });
    expect(await fetchRaw(framed('gzip', open))).toMatchObject({ text, truncated: true });
    expect((await fetchRaw(join(`${OK}Content-Encoding: gzip\r\n\r\n`, open))).outcome).toBe('incomplete-reply');
    expect((await fetchRaw(framed('gzip', gzip).subarray(0, -12))).outcome).toBe('incomplete-reply');
  });

  it('fails by name when it is not what it says', async () => {
    for (const reply of [
      framed('gzip', text),
      framed('gzip', join(gzip.subarray(0, 10), '\xff\xff', text)),
      framed('zstd', text),
    ]) {
      expect((await fetchRaw(reply)).outcome).toBe('bad-compression');
    }
    expect((await fetchRaw(framed('gzip', ''))).text).toBe('');
  });
});

it.each([
  ['plain', {}, Buffer.alloc(65_536)],
  ['compressed', { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(30_000_000))],
])('cuts off an endless %s body and closes its connection', async (_, headers, piece) => {
  const server = await serve((_, response) => {
    const pour = () => response.write(piece, (error) => error || setImmediate(pour));
    response.writeHead(200, headers);
    pour();
  });
  const { body, truncated } = await fetcherWith()(server.origin, { maxBytes: 1_000_000 });
  expect([body.length, body.buffer.byteLength, truncated]).toEqual([1_000_000, 1_000_000, true]);
  await expect.poll(() => server.sockets.size).toBe(0);
});
