import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import JSZip from 'jszip';
import { expect, onTestFinished, test } from 'vitest';
import { AddressGuard } from '../src/http/address-guard.js';
import { Fetcher } from '../src/http/fetcher.js';
import { settingsSchema } from '../src/settings/schema.js';
import { runSeine } from './support/command.js';
import { fates, openCollection, pushed } from './support/enqueue.js';
import { crawled } from './support/local-crawl.js';
import { madePdf } from './support/made-pdf.js';
import { scratchFile } from './support/scratch-files.js';
import { html, links, startSite } from './support/site.js';

const MIB = 2 ** 20;
const PDF = { 'content-type': 'application/pdf' };
const BINARY = { 'content-type': 'application/octet-stream' };
const pdf = (word, size) => madePdf(`(${word})`, { padding: randomBytes(size) });
const chunked = (headers, body) => (_request, response) => response.writeHead(200, headers).end(body);
const counted = (headers, body) => chunked({ ...headers, 'content-length': body.length }, body);
/** Announces a huge body, and sends only its start. */
const announced = (headers, start) => (_request, response) => {
  response.writeHead(200, { ...headers, 'content-length': 2 ** 32 }).flushHeaders();
  response.write(start);
};

/** Its picture comes before anything that tells it from another zip archive. */
async function docx(size) {
  const zip = new JSZip().file('media/picture.bin', randomBytes(size));
  const plain = await JSZip.loadAsync(readFileSync(new URL('../src/extract/fixtures/pandoc.docx', import.meta.url)));
  for (const entry of plain.file(/./)) zip.file(entry.name, await entry.async('nodebuffer'));
  return zip.generateAsync({ type: 'nodebuffer' });
}

async function crawlOf(routes, settings = {}) {
  const site = await startSite({ '/': html('home', links(...Object.keys(routes))), ...routes });
  return { site, ...(await crawled(site.url(), { sitemaps: false, ...settings })) };
}

const everyWay = async (size) => ({
  '/counted': counted(PDF, pdf('counted', size)),
  '/chunked': chunked(PDF, pdf('chunked', size)),
  '/binary': counted(BINARY, pdf('binary', size)),
  '/untyped': chunked({}, pdf('untyped', size)),
  '/mislabelled': chunked({ 'content-type': 'text/html' }, pdf('mislabelled', size)),
  '/compressed': counted(
    { ...PDF, 'content-encoding': 'gzip' },
    gzipSync(madePdf('(compressed)', { padding: Buffer.alloc(size) })),
  ),
  '/docx': chunked(BINARY, await docx(size)),
});
const all = (routes, outcome) => Object.fromEntries(Object.keys(routes).map((path) => [path, outcome]));

test('a PDF as large as the default limit is read within the default memory', async () => {
  const { documents } = await crawlOf({ '/large': counted(PDF, pdf('tides', 64 * MIB - 1000)) });
  expect((await documents()).map(({ title }) => title).sort()).toEqual(['home', 'tides']);
});

test('a file longer than a page may be is read whole, however it is served, and a page is still cut', async () => {
  const routes = await everyWay(MIB);
  const page = counted(BINARY, Buffer.from(html('long', 'word '.repeat(MIB))));
  const { site, outcomes, urls } = await crawlOf({ ...routes, '/page': page }, { maxPageSize: 100_000 });
  expect(await outcomes(site)).toMatchObject(all(routes, 'indexed'));
  expect((await urls()).find(({ url }) => url === site.url('/page')).reason).toContain('truncated after 100,000 bytes');
});

test('a file past maxFileSize is refused by name, and read by the next crawl once the limit is raised', async () => {
  const routes = await everyWay(MIB);
  const { site, outcomes, urls, collection, run } = await crawlOf(routes, { maxFileSize: 500_000 });
  expect(await outcomes(site)).toMatchObject(all(routes, 'too-large'));
  expect((await urls()).at(-1).reason).toContain('maxFileSize, 500,000 bytes');

  await collection.configure({ maxFileSize: '2MiB' }, 'operator');
  await run();
  expect(await outcomes(site)).toMatchObject(all(routes, 'indexed'));
});

test('a file that announces too great a length is refused without waiting for it', async () => {
  const routes = { '/typed': announced(PDF, ''), '/sniffed': announced(BINARY, pdf('sniffed', 2000)) };
  const { site, outcomes } = await crawlOf(routes);
  expect(await outcomes(site)).toMatchObject(all(routes, 'too-large'));
  expect(site.pages()).toHaveLength(3);
});

test('a file that outgrows the limit keeps its document, unless it is marked noindex too', async () => {
  const { site, outcomes, documents, run } = await crawlOf({
    '/kept': counted(PDF, pdf('kept', 10)),
    '/withdrawn': counted(PDF, pdf('withdrawn', 10)),
  });
  site.routes['/kept'] = announced(PDF, '');
  site.routes['/withdrawn'] = announced({ ...PDF, 'x-robots-tag': 'noindex' }, '');
  await run({ begin: 'refresh' });
  expect(await outcomes(site)).toMatchObject({ '/kept': 'too-large', '/withdrawn': 'noindex' });
  expect(site.paths(await documents())).toEqual(['/', '/kept']);
});

test('only four large files are taken in at once, each when there is room, and pages go past them', async () => {
  const body = Buffer.alloc(11 * MIB);
  const site = await startSite({ '/': html('home'), '*': counted(PDF, body) });
  const waiting = [];
  const waitForFileCapacity = () => new Promise((resolve) => waiting.push(resolve));
  const guard = new AddressGuard(['127.0.0.1'], () => false);
  const fetcher = new Fetcher(settingsSchema.parse({ useProxies: false }), guard, { waitForFileCapacity });
  onTestFinished(() => fetcher.close());
  const fileLimit = { maxBytes: 64 * MIB, applies: () => true };
  const get = (path) => fetcher.get({ url: site.url(path), maxBytes: MIB, fileLimit });
  const files = [1, 2, 3, 4, 5, 6].map((n) => get(`/${n}`));
  await expect.poll(() => waiting.length).toBe(4);
  expect((await get('/')).status).toBe(200);
  expect(waiting).toHaveLength(4);

  for (const go of waiting.splice(0)) go();
  await expect.poll(() => waiting.length).toBe(2);
  for (const go of waiting) go();
  expect((await Promise.all(files)).map((reply) => reply.body.length)).toEqual(Array(6).fill(body.length));
});

test('a pushed file has the limit for files', async () => {
  const { send, texts } = await openCollection({ maxPageSize: 5000, maxFileSize: 20_000 });
  const file = (word, size) =>
    pushed(`app://${word}`, pdf(word, size).toString('base64'), {}, { ...BINARY, encoding: 'base64' });
  const response = await send('indexed', file('large', 30_000), file('fits', 10_000));
  expect(fates(response)).toEqual(['error', 'success']);
  expect(response.items[0].message).toContain('maxFileSize, 20,000 bytes');
  expect(await texts()).toEqual({ 'app://fits': 'fits' });
});

test('so has a file given to seine extract', async () => {
  const file = scratchFile('report', pdf('tides', 11 * MIB));
  expect(JSON.parse((await runSeine(['extract', file])).stdout).text).toBe('tides');
  const { stdout, stderr } = await runSeine(['extract', file, '--set', 'maxFileSize=1MB']);
  expect(stdout + stderr).toContain('maxFileSize, 1,000,000 bytes');
});
