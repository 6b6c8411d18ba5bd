import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines } from './support/command.js';
import { outputOf } from './support/program.js';
import { scratchFolder } from './support/scratch-files.js';
import { html, links, startSite } from './support/site.js';

const example = (name, cwd, ...args) =>
  outputOf(process.execPath, [join(import.meta.dirname, '../examples', name), ...args], { cwd });

test('docs-search crawls once, tidies titles and leaves out the changelog', async () => {
  const site = await startSite({
    '/': html('Home | Acme', links('/pool', '/changes')),
    '/pool': html('Pooling | Acme', '<p>A pool keeps each connection open for the next query that needs one.</p>'),
    '/changes': html('Changelog | Acme', '<p>The connection pool has become faster in this release.</p>'),
  });
  const cwd = scratchFolder();
  const first = await example('docs-search.mjs', cwd, site.url(), 'connection', 'pool');
  expect(first.split('\n')).toEqual([
    'Pooling',
    `  ${site.url('/pool')}`,
    expect.stringContaining('keeps each connection open'),
    '',
    '1 found',
    '',
  ]);
  expect(await example('docs-search.mjs', cwd, site.url(), 'connection', 'pool')).toBe(first);
  expect(site.pages()).toHaveLength(3);
});

test('retrieval-feed keeps an index of passages true through an edit and a deletion', async () => {
  const section = (name, sentences) => `<h2>${name}</h2><p>${`This sentence is about ${name}. `.repeat(sentences)}</p>`;
  const site = await startSite({
    '/': html('home', links('/long', '/doomed')),
    '/long': html('long', section('otters', 3) + section('herons', 100)),
    '/doomed': html('doomed'),
  });
  const cwd = scratchFolder();
  const operations = () => jsonLines(readFileSync(join(cwd, 'feed.jsonl'), 'utf8'));
  async function indexAfterRun() {
    await example('retrieval-feed.mjs', cwd, site.url(), 'feed.jsonl');
    const passages = new Map();
    for (const operation of operations())
      operation.op === 'put' ? passages.set(operation.id, operation) : passages.delete(operation.id);
    return [...passages.values()];
  }

  const before = await indexAfterRun();
  expect(new Set(site.paths(before))).toEqual(new Set(['/', '/doomed', '/long']));
  expect(Math.max(...before.map(({ markdown }) => markdown.length))).toBeLessThanOrEqual(1500);
  expect(
    before
      .map(({ markdown }) => markdown)
      .join('')
      .match(/herons/g),
  ).toHaveLength(101);
  const sent = operations().length;

  site.routes['/long'] = html('long', section('otters', 3));
  delete site.routes['/doomed'];
  const after = await indexAfterRun();
  expect(site.paths(after)).toEqual(['/', '/long', '/long']);
  expect(after.map(({ markdown }) => markdown)).toContainEqual(expect.stringMatching(/^## otters\n\nThis sentence/));
  expect(
    new Set(
      operations()
        .slice(sent)
        .map(({ op }) => op),
    ),
  ).toEqual(new Set(['remove']));
});
