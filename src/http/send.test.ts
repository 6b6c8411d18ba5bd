import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { closedPort, fetcherWith, serve, serveRaw } from '../../test/support/fetch-servers.js';
import { AddressGuard } from './address-guard.js';
import { createSend } from './send.js';

const sender = (trusted = true) => createSend(new AddressGuard([], () => trusted), { caFile: null });

it('sends a body with the login of its URL, and reads any answer without following it', async () => {
  const server = await serve(async (request, response) => {
    response.writeHead(307, { location: '/elsewhere' }).end(Buffer.concat(await request.toArray()));
  });
  const send = sender();
  const body = 'é'.repeat(2_000_000);
  const request = {
    method: 'PUT',
    url: `http://me:p%40ss@127.0.0.1:${server.port}/a`,
    headers: { 'Content-Type': 'text/plain' },
    body,
  };
  for (const _ of [1, 2])
    expect(await send(request)).toMatchObject({ status: 307, headers: { location: '/elsewhere' }, body });
  expect(server.log[0].headers).toMatchObject({
    authorization: `Basic ${btoa('me:p@ss')}`,
    'content-type': 'text/plain',
  });
  expect((await send({ method: 'HEAD', url: server.origin })).body).toBe('');
});

it('keeps its connection', async () => {
  const server = await serve((request, response) =>
    request.resume().on('end', () => response.writeHead(200).end('ok')),
  );
  const send = sender();
  for (const _ of [1, 2]) await send({ method: 'POST', url: server.origin, body: 'x'.repeat(1_000_000) });
  expect(server.connections()).toBe(1);
});

it('takes a reset for the end of an answer to an upload, but not for the end of a page', async () => {
  const server = await serveRaw(async (socket) => {
    socket.pause().write('HTTP/1.0 200 OK\r\n\r\nthanks');
    await sleep(200);
    socket.resetAndDestroy();
  });
  for (const body of ['x', 'x'.repeat(20_000_000)])
    expect(await sender()({ method: 'POST', url: server.origin, body })).toMatchObject({ status: 200, body: 'thanks' });
  expect((await fetcherWith()(server.origin)).outcome).toBe('incomplete-reply');
});

it('rejects with the cause, and shows no secret', async () => {
  const silent = await serve(() => {});
  const post = (send, port, more) =>
    send({ method: 'POST', url: `http://me:hunter2@127.0.0.1:${port}/hunter2?k=hunter2`, ...more }).catch(String);
  const errors = [
    await post(sender(false), silent.port),
    await post(sender(), await closedPort()),
    await post(sender(), silent.port, { timeout: 200 }),
    await post(sender(), silent.port, { headers: { 'x-key': 'hunter2\r\nA: b' } }),
  ];
  expect(errors).toEqual(
    ['--allow-private', 'refused', 'within 0.2 s', 'cannot be written'].map((text) => expect.stringContaining(text)),
  );
  expect(errors.join()).not.toContain('hunter2');
});

it('refuses an answer past 256 MiB', async () => {
  const piece = Buffer.alloc(2 ** 20);
  const server = await serve((_, response) => {
    const pour = () => response.write(piece, (error) => error || setImmediate(pour));
    pour();
  });
  await expect(sender()({ method: 'GET', url: server.origin, timeout: 100_000 })).rejects.toThrow('256 MiB');
});
