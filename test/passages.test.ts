import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { commandsOn, jsonLines } from './support/command.js';
import { startReceiver } from './support/hook-receiver.js';
import { madePdf } from './support/made-pdf.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, respond, startSite } from './support/site.js';

const sections = (...texts: string[]) => texts.map((text, n) => `<h2 id="s${n}">Part ${n}</h2><p>${text}</p>`).join('');

test('a sink of passages gets an edit as one passage, and ends equal to the export', async () => {
  const site = await startSite({
    '/': html('home', links('/guide', '/old', '/tides.pdf')),
    '/guide': html('guide', sections('Otters swim.', 'Herons wade.')),
    '/old': html('old'),
    '/tides.pdf': respond(200, { 'content-type': 'application/pdf' }, madePdf('(The tide turns at noon)')),
  });
  const receiver = await startReceiver();
  const seine = commandsOn(['--data', scratchFolder()]);
  await seine.crawl(
    site.url(),
    '--set',
    `sinks=${JSON.stringify([{ kind: 'webhook', url: receiver.url, passages: true }])}`,
  );
  const received = () => receiver.taken().flatMap(({ changes }) => changes);
  const first = received().length;

  site.routes['/guide'] = html('guide', sections('Otters swim.', 'Herons fish.'));
  delete site.routes['/old'];
  await seine.crawl('--refresh');
  expect(
    received()
      .slice(first)
      .map(({ type, passage }) => passage?.link ?? type)
      .sort(),
  ).toEqual(['delete', 'delete', site.url('/guide#s1')]);
  const copy = new Map();
  for (const { id, passage } of received()) passage ? copy.set(id, passage) : copy.delete(id);
  const exported = jsonLines(await seine.text('export', '--passages'));
  expect(new Set(copy.values())).toEqual(new Set(exported));
  expect(exported).toContainEqual(expect.objectContaining({ link: site.url('/tides.pdf#page=1') }));
  const rows = parse(await seine.text('export', '--passages', '--format', 'csv'), { columns: true });
  expect(rows.map(({ id, headings }) => [id, JSON.parse(headings)])).toEqual(
    exported.map(({ id, headings }) => [id, headings]),
  );
  expect(await seine.text('search', 'heron', '--passages')).toContain(
    `${site.url('/guide#s1')}\n\n## Part 1\n\nHerons fish.`,
  );
});

test('llms.txt lists the pages by folder, and their titles stay text', async () => {
  const title = 'A](https://other.test) <b>*x*';
  const site = await startSite({
    '/docs/': html('Docs', links('/docs/z', '/docs/api/a(1)')),
    '/docs/z': html('Last'),
    '/docs/api/a(1)': `<title>${title.replace('<', '&lt;')}</title><meta name="description" content="Two\nlines"><p>Calls.</p>`,
  });
  const seine = commandsOn(['--data', scratchFolder()]);
  await seine.crawl(site.url('/docs/'));
  const out = join(scratchFolder(), 'public');
  await seine.text('export', '--format', 'llms', '--out', out);
  expect(new MarkdownIt({ html: true }).render(readFileSync(join(out, 'llms.txt'), 'utf8')).replaceAll('\n', '')).toBe(
    `<h1>Docs</h1><h2>Pages</h2><ul><li><a href="${site.url('/docs/')}">Docs</a></li><li><a href="${site.url('/docs/z')}">Last</a></li></ul>` +
      `<h2>api</h2><ul><li><a href="${site.url('/docs/api/a%281%29')}">A](https://other.test) &lt;b&gt;*x*</a>: Two lines</li></ul>`,
  );
  expect(readFileSync(join(out, 'llms-full.txt'), 'utf8')).toMatch(/Source: \S+\/docs\/z\n.*Calls\.\n$/s);
  expect(await seine.run('export', '--format', 'llms', '--passages')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('whole pages'),
  });
});
