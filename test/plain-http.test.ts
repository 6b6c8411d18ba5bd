import { describe, expect, test } from 'vitest';
import { AddressGuard } from '../src/http/address-guard.js';
import { get as enqueued, fates, openCollection } from './support/enqueue.js';
import { certificateMaker, fetcherWith, namesFrom, serve } from './support/fetch-servers.js';
import { answer, crawled, localCollection } from './support/local-crawl.js';
import { hasService } from './support/services.js';
import { html, links, redirect, respond, startSite, text } from './support/site.js';

const credentials = [{ host: '127.0.0.1', token: 'hush-token', headers: { 'X-Key': 'hush-key' } }];
const secretsIn = (log) =>
  [...new Set(log.flatMap(({ headers }) => JSON.stringify(headers).match(/hush-\w+/g) ?? []))].sort();

describe.skipIf(!hasService('openssl'))('an https site', () => {
  /** It leads to its plain twin by a link, a redirect, a sitemap and a script. */
  async function twins() {
    const plain = await startSite({ '*': html('plain') });
    const tls = certificateMaker()('site');
    const routes = {
      '/robots.txt': text(`Sitemap: ${plain.url('/map.xml')}`),
      '/': respond(
        200,
        { 'set-cookie': ['a=hush-secure; Secure', 'b=hush-session'] },
        html('home', `${links(plain.url('/linked'), '/moved')}<script src="${plain.url('/script.js')}"></script>`),
      ),
      '/moved': redirect(plain.url('/redirected')),
    };
    const secure = await serve((request, response) => answer(routes[request.url] ?? respond(404), request, response), {
      tls,
    });
    return {
      plain,
      secure,
      seed: `https://127.0.0.1:${secure.port}/`,
      settings: { credentials, caFile: tls.path, scope: 'any' },
    };
  }

  test.each(['the settings', 'a list'])('seeded by %s is sent its secrets over https alone', async (from) => {
    const { plain, secure, seed, settings } = await twins();
    const { collection, run } = await localCollection(from === 'a list' ? [] : seed, settings);
    if (from === 'a list') await collection.store.control.addSeeds([seed], true);
    await run();
    expect(plain.log.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['/robots.txt', '/map.xml', '/linked', '/redirected']),
    );
    expect(secretsIn(plain.log)).toEqual([]);
    expect(secretsIn(secure.log)).toEqual(['hush-key', 'hush-secure', 'hush-session', 'hush-token']);
  });

  test.skipIf(!hasService('chromium'))("keeps them out of a rendered page's http requests", async () => {
    const { plain, seed, settings } = await twins();
    await crawled(seed, { ...settings, render: 'always', maxHops: 0 });
    expect(plain.pages()).toContain('/script.js');
    expect(secretsIn(plain.log)).toEqual([]);
  });

  test('that also has an http seed is sent all there but its Secure cookies', async () => {
    const { plain, seed, settings } = await twins();
    await crawled([seed, plain.url()], settings);
    expect(secretsIn(plain.log)).toEqual(['hush-key', 'hush-session', 'hush-token']);
  });
});

test.each(['a list', 'enqueueing'])('an http site that is named by %s gets its credentials', async (from) => {
  const site = await startSite({ '/': html('home') });
  // An https seed elsewhere rules out any allowance for private addresses. It is excluded, and so never requested.
  const settings = {
    credentials,
    seeds: ['https://127.0.0.2:1/'],
    excludedHosts: ['127.0.0.2'],
    allowPrivate: ['127.0.0.1'],
  };
  if (from === 'a list') {
    const { collection, run } = await localCollection([], settings);
    await collection.store.control.addSeeds([site.url()], true);
    await run();
  } else {
    const { send } = await openCollection(settings);
    expect(fates(await send('indexed', enqueued(site.url())))).toEqual(['success']);
  }
  expect(new Set(site.log.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer hush-token']));
});

test.each([
  ['wiki.corp.test', ['http://wiki.corp.test/'], true],
  ['wiki.corp.test', ['http://wiki.corp.test/', 'https://docs.corp.test/'], true],
  ['files.corp.test', ['http://wiki.corp.test/'], true],
  ['files', ['http://wiki/'], true],
  ['wiki.corp.test', ['https://wiki.corp.test/'], false],
  ['www.corp.test', ['https://corp.test/'], false],
  ['files.corp.test', ['http://wiki.corp.test/', 'https://docs.corp.test/'], false],
  ['files', ['https://wiki/'], false],
])('http://%s with the seeds %j gets credentials: %s', async (host, seeds, sent) => {
  const server = await serve((_, response) => response.end());
  const guard = new AddressGuard([], () => true, namesFrom({ [host]: ['127.0.0.1'] }));
  await fetcherWith(
    { seeds, useProxies: false, credentials: [{ host, token: 't' }] },
    guard,
  )(`http://${host}:${server.port}/`);
  expect(server.log.map(({ headers }) => 'authorization' in headers)).toEqual([sent]);
});

test('a public host that no seed names gets credentials over http only by naming port 80', async () => {
  // The proxy answers by itself, so no other address is dialled.
  const proxy = await serve((_, response) => response.end());
  const guard = new AddressGuard(['127.0.0.1'], () => false, namesFrom({}));
  const entries = ['any.example.com', 'port.example.com:80'].map((host) => ({ host, token: 't' }));
  const get = fetcherWith({ seeds: ['http://example.org/'], proxies: [proxy.origin], credentials: entries }, guard);
  for (const host of ['any', 'port']) await get(`http://${host}.example.com/`);
  expect(proxy.log.map(({ headers }) => headers.authorization)).toEqual([undefined, 'Bearer t']);
});
