// Serves a folder of pages, crawls it, and times refreshes in which nothing has changed: when the site answers 304,
// when it sends the same bytes, and when its sitemap has proved honest.
// usage: node bench/refresh.mjs FOLDER [--runs 3] [--only validators|bytes|sitemap]
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { measuredRun, quantile } from './measured-run.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' }, only: { type: 'string' } },
});
const [folder] = positionals;
if (!folder) throw new Error('Give a folder of HTML pages that has an index.html.');

const LONG_AGO = Date.parse('2024-03-05T10:11:12Z');
/** So many pages are edited, with new dates, to show that the sitemap is honest. */
const EDITS = 10;
const files = readdirSync(folder, { recursive: true })
  .filter((file) => file.endsWith('.html'))
  .map((file) => [`/${encodeURI(file)}`, readFileSync(join(folder, file))]);

async function serve(kind) {
  const pages = new Map(files.map(([path, body]) => [path, { body, modified: LONG_AGO }]));
  const entry = ([path, { modified }]) =>
    `<url><loc>${site.origin}${path}</loc><lastmod>${new Date(modified).toISOString()}</lastmod></url>`;
  const server = createServer(({ url, headers }, response) => {
    site.requests++;
    if (kind === 'sitemap' && url === '/sitemap.xml')
      return response.end(`<urlset>${[...pages].map(entry).join('')}</urlset>`);
    const page = pages.get(url);
    if (!page) return response.writeHead(404).end();
    const etag = `"${page.modified}"`;
    if (headers['if-none-match'] === etag) return response.writeHead(304).end();
    const validators = kind === 'bytes' ? {} : { etag };
    response.writeHead(200, { 'content-type': 'text/html', 'content-length': page.body.length, ...validators });
    response.end(page.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const site = { origin: `http://127.0.0.1:${server.address().port}`, requests: 0, pages, server };
  return site;
}

function edit({ pages }) {
  const middling = [...pages.values()].filter(({ body }) => body.length > 20_000 && body.includes('</h1>'));
  for (const page of middling.slice(0, EDITS)) {
    page.body = Buffer.from(String(page.body).replace('</h1>', ' (revised)</h1>'));
    page.modified += 1000;
  }
}

async function measure(kind) {
  const site = await serve(kind);
  const data = mkdtempSync(join(tmpdir(), 'seine-bench-'));
  async function crawl(...args) {
    site.requests = 0;
    const cost = await measuredRun('crawl', ...args, '--delay', 0, '--per-host', 32, '--quiet', '--data', data);
    return { ...cost, requests: site.requests };
  }
  const line = ({ ms, cpuMs, requests }) =>
    `${(ms / 1000).toFixed(2)} s, ${(cpuMs / 1000).toFixed(2)} s of CPU, ${requests} requests`;
  try {
    const first = await crawl(`${site.origin}/index.html`);
    if (kind === 'sitemap') {
      edit(site);
      await crawl('--refresh');
    }
    const runs = [];
    while (runs.length < Number(values.runs)) runs.push(await crawl('--refresh'));
    const times = runs.map(({ ms }) => ms);
    const median = runs[times.indexOf(quantile(times, 0.5))];
    const factor = (first.ms / median.ms).toFixed(1);
    console.log(`${kind}: first crawl ${line(first)}; refresh ${line(median)}; ${factor} times the rate`);
  } finally {
    site.server.close();
    rmSync(data, { recursive: true });
  }
}

for (const kind of values.only ? [values.only] : ['validators', 'bytes', 'sitemap']) await measure(kind);
