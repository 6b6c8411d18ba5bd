import { Socket } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { IncomingReply } from './incoming-reply.js';

const bytes = (text) => Buffer.from(text, 'latin1');

async function receive(wire: Buffer, cuts: number[]) {
  const endings = [];
  const incoming = new IncomingReply(new Socket(), {
    host: 'h',
    isHeadRequest: false,
    upload: false,
    finished: (_, clean) => endings.push(clean),
  });
  const edges = [...new Set([0, wire.length, ...cuts.map((cut) => cut % wire.length)])].sort((a, b) => a - b);
  for (let i = 1; i < edges.length; i++) incoming.receive(Buffer.from(wire.subarray(edges[i - 1], edges[i])));
  const { status, rawHeaders } = await incoming.head();
  const pieces = [];
  for await (const piece of incoming.pieces()) pieces.push(piece);
  return { status, rawHeaders, body: Buffer.concat(pieces).toString('latin1'), endings };
}

it('reads the same reply wherever the network cuts it', async () => {
  const chunk = fc.string({ unit: fc.constantFrom('a', '0', '\r', '\n', '\r\n\r\n', '\xff'), minLength: 1 });
  const cases = fc.record({
    chunks: fc.array(chunk),
    chunked: fc.boolean(),
    end: fc.constantFrom('\r\n', '\n'),
    before: fc.constantFrom('', '\r\n\r\n', 'HTTP/1.1 103 Hints\r\n\r\n', 'HTTP/1.1 100 Go\n\n\r\n'),
    cuts: fc.array(fc.nat(), { maxLength: 60, size: 'max' }),
  });
  await fc.assert(
    fc.asyncProperty(cases, async ({ chunks, chunked, end, before, cuts }) => {
      const body = chunks.join('');
      const framing = chunked ? ['Transfer-Encoding', 'chunked'] : ['Content-Length', String(body.length)];
      const head = [`${before}HTTP/1.1 200 OK`, 'A:  voil\xc3\xa0 ', 'B:', framing.join(': '), '', ''].join(end);
      const framed = [...chunks.flatMap((one) => [`${one.length.toString(16)};x`, one]), '0', 'T: v', '', ''].join(end);
      expect(await receive(bytes(head + (chunked ? framed : body)), cuts)).toEqual({
        status: 200,
        rawHeaders: ['A', 'voil\xc3\xa0', 'B', '', ...framing],
        body,
        endings: [true],
      });
    }),
    { seed: 11, numRuns: 1000 },
  );
});

it.each([
  [true, 'HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n'],
  [true, 'HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 0\r\n\r\n'],
  [false, 'HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n'],
  [false, 'HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nConnection: close\r\nContent-Length: 0\r\n\r\n'],
  [false, 'HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nab'],
  [false, 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\nmore'],
])('finds the connection reusable (%s) after %j', async (clean, reply) => {
  expect((await receive(bytes(reply), [])).endings).toEqual([clean]);
});
