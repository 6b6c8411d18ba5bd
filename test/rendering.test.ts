import { describe, expect, test } from 'vitest';
import { commandsOn } from './support/command.js';
import { crawled } from './support/local-crawl.js';
import { scratchFolder } from './support/scratch-files.js';
import { hasService } from './support/services.js';
import { html, respond, startSite, text } from './support/site.js';

const APP = `
  fetch('/api/secret').catch(() => {});
  fetch('/api' + location.pathname).then((reply) => reply.json()).then(({ word, next }) => {
    document.title = word;
    document.getElementById('root').innerHTML =
      '<h1>' + word + '</h1><p>A script wrote this about ' + word + '.</p><a href="' + next + '">next</a>';
  });`;
const SHELL = '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>';
const json = (value) => respond(200, { 'content-type': 'application/json' }, JSON.stringify(value));

const startApp = () =>
  startSite({
    '/robots.txt': text('User-agent: *\nDisallow: /api/secret'),
    '/': respond(200, { etag: '"shell"' }, SHELL),
    '/second': SHELL,
    '/app.js': respond(200, { 'content-type': 'text/javascript' }, APP),
    '/api/': json({ word: 'walrus', next: '/second' }),
    '/api/second': json({ word: 'narwhal', next: '/static' }),
    '/static': html('static', '<script>document.title = "scripted"</script>'),
  });
const titles = (documents) => documents.map(({ title }) => title).sort();

test('a missing Chromium gets install advice before anything is fetched', async () => {
  const site = await startApp();
  const seine = commandsOn(['--data', scratchFolder()]);
  const { code, stderr } = await seine.run('crawl', site.url(), '--render', 'auto', '--set', 'chromium=/no/such');
  expect(stderr).toContain('apt install chromium');
  expect([code, site.log]).toEqual([1, []]);
});

describe.skipIf(!hasService('chromium'))('a single-page application', () => {
  test('is reported as a shell, and the advice in the summary then crawls it', async () => {
    const site = await startApp();
    const seine = commandsOn(['--data', scratchFolder()]);
    const { code, stderr } = await seine.run('crawl', site.url(), '--delay', 0);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/an empty application shell.*--render auto/)]);
    expect(await seine.crawl('--render', 'auto')).not.toContain('shell');
    expect(titles(await seine.documents())).toEqual(['narwhal', 'static', 'walrus']);
    expect(site.pages()).not.toContain('/api/secret');
  });

  test('has every page run under always, and a refresh sees its data change', async () => {
    const site = await startApp();
    const { documents, run } = await crawled(site.url(), { render: 'always' });
    expect(titles(await documents())).toEqual(['narwhal', 'scripted', 'walrus']);
    site.routes['/api/'] = json({ word: 'beluga', next: '/second' });
    await run({ begin: 'refresh' });
    expect(titles(await documents())).toEqual(['beluga', 'narwhal', 'scripted']);
  });
});
