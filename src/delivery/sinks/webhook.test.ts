import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { idOf, never, remove, send, unavailable, upsert } from '../../../test/support/sink-cases.js';
import { openSink } from './open-sink.js';
import { postSigned } from './webhook.js';

async function receiver(answer = (_request) => [204]) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { url: incoming.url, headers: incoming.headers, body: await text(incoming) };
    requests.push(request);
    const [status, headers, body] = answer(request);
    if (status) response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}/hook/private-path?key=1` };
}

function signatureOf({ headers, body }, key) {
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  return `v1,${createHmac('sha256', key).update(signed).digest('base64')}`;
}

const event = { id: 'round_1', type: 'round.ended', title: 'Café 🐟' };
const open = (url, settings = {}, collection = 'docs') =>
  openSink({ kind: 'webhook', url, ...settings }, collection, send);

describe('a signed event', () => {
  it('verifies as Standard Webhooks specifies', async () => {
    // The example that the Standard Webhooks libraries publish, which proves the verifier above.
    const encoded = 'MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
    const key = Buffer.from(encoded, 'base64');
    const headers = { 'webhook-id': 'msg_p5jXN8AQM9LWM0D4loKWxJek', 'webhook-timestamp': '1614265330' };
    expect(signatureOf({ headers, body: '{"test": 2432232314}' }, key)).toBe(
      'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
    );

    const { url, requests } = await receiver();
    const before = Math.floor(Date.now() / 1000);
    for (const secret of [`whsec_${encoded}`, 'plain words', null]) await postSigned(send, url, secret, event);
    expect(requests.map((request) => request.headers['webhook-signature'])).toEqual([
      signatureOf(requests[0], key),
      signatureOf(requests[1], 'plain words'),
      undefined,
    ]);
    expect(requests[0]).toMatchObject({
      url: '/hook/private-path?key=1',
      headers: { 'webhook-id': 'round_1', 'content-type': 'application/json' },
      body: JSON.stringify(event),
    });
    expect(Number(requests[0].headers['webhook-timestamp'])).toSatisfy((t) => t >= before && t <= Date.now() / 1000);
  });

  it.each([
    [429, '7', 7000],
    [503, '999999999', 3_600_000],
    [503, 'Fri, 01 Jan 2100 00:00:00 GMT', 3_600_000],
    [503, 'Thu, 01 Jan 2015 00:00:00 GMT', 0],
    [500, 'later', null],
    [400, '', null],
    [302, '', null],
  ])('is worth repeating after %i with Retry-After %j', async (status, header, wait) => {
    const { url } = await receiver(() => [status, { 'retry-after': header }]);
    const error = await unavailable(postSigned(send, url, null, event));
    expect(error.retryAfter).toBe(wait);
    expect(error.message).toContain(`answered ${status}`);
  });

  it("reads a date in Retry-After by the receiver's own clock", async () => {
    const headers = { date: new Date(0).toUTCString(), 'retry-after': new Date(30_000).toUTCString() };
    const { url } = await receiver(() => [503, headers]);
    expect((await unavailable(postSigned(send, url, null, event))).retryAfter).toBe(30_000);
  });

  it('fails in one short line that holds no secret, even if the receiver echoes it', async () => {
    const echo = ({ url, headers }) => `\u001b[31mCannot POST ${url}\n${headers.authorization}\0${'x'.repeat(9000)}`;
    const { url } = await receiver((request) => [404, {}, echo(request)]);
    const { message } = await unavailable(open(url, { token: 'private-token' }).deliver([upsert(1)], never));
    expect(message).toMatch(/^[ -~]{20,500}$/);
    expect(message).not.toContain('private');
  });

  it('stops waiting when it is aborted', async () => {
    const controller = new AbortController();
    const { url } = await receiver(() => [controller.abort('shutting down')]);
    await expect(postSigned(send, url, null, event, controller.signal)).rejects.toBe('shutting down');
  });
});

describe('the webhook sink', () => {
  it('posts a batch whole, under an id that only the same batch shares', async () => {
    const { url, requests } = await receiver();
    const changes = [upsert(1, { data: { jsonLd: [{ a: 1 }] } }), remove(2)];
    expect(await open(url, { secret: 's' }).deliver(changes, never)).toEqual([]);
    await open(url).deliver(changes, never);
    await open(url, {}, 'other').deliver(changes, never);
    await open(url).deliver([upsert(1), remove(2)], never);
    await open(url).deliver([], never);

    const ids = requests.map(({ headers }) => headers['webhook-id']);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3]);
    expect(JSON.parse(requests[0].body)).toEqual({ id: ids[0], type: 'changes', collection: 'docs', changes });
    expect(requests[0].headers['webhook-signature']).toBe(signatureOf(requests[0], 's'));
  });

  it('splits a batch on 413, in order', async () => {
    const fits = ({ body }) => body.length < 1500;
    const { url, requests } = await receiver((request) => [fits(request) ? 200 : 413]);
    const batch = [1, 2, 3, 4, 5, 6].map((n) => upsert(n, n === 2 ? { text: 'x'.repeat(2000) } : {}));
    expect(await open(url).deliver(batch, never)).toEqual([{ id: idOf(2), reason: expect.stringContaining('413') }]);
    const taken = requests.filter(fits).flatMap(({ body }) => JSON.parse(body).changes);
    expect(taken).toEqual(batch.toSpliced(1, 1));
  });

  it('logs in with a token, a password, or the login in its URL', async () => {
    const { url, requests } = await receiver();
    await open(url, { token: 't' }).deliver([remove(1)], never);
    await open(url, { username: 'me', password: 'p@ß%' }).deliver([remove(1)], never);
    await open(url.replace('//', '//me:p%40ß%25@')).deliver([remove(1)], never);
    await open(url).deliver([remove(1)], never);
    const basic = `Basic ${Buffer.from('me:p@ß%').toString('base64')}`;
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer t', basic, basic, undefined]);
  });
});

it.each(['opensearch', 'meilisearch'])('the %s sink takes no other server for its engine', async (kind) => {
  for (const body of ['<html>Sign in</html>', '{}', '{"items":"x"}', 'null']) {
    const { url } = await receiver(() => [200, {}, body]);
    await unavailable(open(new URL('/pages', url).href, { kind }).deliver([upsert(1)], never));
  }
});
