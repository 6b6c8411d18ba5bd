import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { sampleDocument } from '../../test/support/sample-document.js';
import { scratchFile, scratchFolder } from '../../test/support/scratch-files.js';
import type { Document } from '../model/document.js';
import { syncMarkdownFolder } from './markdown-folder.js';
import { markdownPaths } from './markdown-names.js';

const page = (path: string, changes?: Partial<Document>) => sampleDocument(`https://a.example/${path}`, changes);
const OWNER = { id: 'one', name: 'default' };
const everSynced = new Set<string>();
/** As one collection, which has deleted every earlier document that it no longer has. */
function sync(folder: string, ...documents: Document[]) {
  for (const { id } of documents) everSynced.add(id);
  const deletions = [...everSynced]
    .filter((id) => !documents.some((one) => one.id === id))
    .map((id) => ({ type: 'delete', id }));
  return syncMarkdownFolder(folder, Readable.from([documents]), Readable.from([deletions]), OWNER);
}
const listing = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path !== '.seine-default.ids')
    .sort();
const files = (folder: string) => listing(folder).filter((path) => statSync(join(folder, path)).isFile());
const NONE = { written: 0, unchanged: 0, removed: 0, skipped: [] };

test.each([
  ['https://a.example/', 'a.example/index.md'],
  ['https://a.example:8080/Docs/Intro.html', 'a.example-8080/docs/intro.md'],
  ['https://a.example/caf%C3%A9/a%20b.pdf?page=2', 'a.example/café/a-b.pdf-page-2.md'],
  ['https://a.example/..%2F..%2Fetc/.git/%2e%2e%5cx', 'a.example/etc/git/x.md'],
  ['https://a.example/CON/nul.txt', 'a.example/con_/nul_.txt.md'],
  ['https://a.example/a.md/b', 'a.example/a_md/b.md'],
  ['app://notes/1', 'notes/1.md'],
  ['../../up', 'other/up.md'],
])('%s is written to %s', (url, path) => {
  expect(markdownPaths('id', url)[0]).toBe(path);
});

test('every path is short and safe', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('/', '..', '%2F', '%00', '\\', 'aux', '語'.repeat(90)),
  );
  fc.assert(
    fc.property(
      fc.constantFrom('https://a.example/', 'app:', ''),
      fc.array(piece, { maxLength: 30 }),
      (start, pieces) => {
        for (const path of markdownPaths('id', start + pieces.join(''))) {
          expect(Buffer.byteLength(path)).toBeLessThanOrEqual(210);
          for (const name of path.split('/')) expect(name).not.toMatch(/^$|^\.|[. ]$|[<>:"\\|?*\p{Cc}]|^aux(\.|$)/u);
        }
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test('front matter keeps crawled text as text', async () => {
  const folder = scratchFolder();
  const title = 'a: "b"\n---\n# \u0085\u2028 😀';
  await sync(folder, page('a', { title, data: { fields: { price: ['1', '2'] } } }));
  const [, front = '', body] = readFileSync(join(folder, 'a.example/a.md'), 'utf8').split(/^---\n/m);
  expect(parse(front)).toMatchObject({ url: 'https://a.example/a', title, fields: { price: ['1', '2'] } });
  expect(body).toBe('\n# Text\n');
});

test('keeps the folder in step', async () => {
  const folder = join(scratchFolder(), 'new');
  expect(await sync(folder, page('a'), page('b'), page('c/d/e'))).toEqual({ ...NONE, written: 3 });
  const changes = await sync(folder, page('a', { fetchedAt: '2025' }), page('b', { markdown: 'New' }));
  expect(changes).toEqual({ ...NONE, written: 1, unchanged: 1, removed: 1 });
  expect(listing(folder)).toEqual(['a.example', 'a.example/a.md', 'a.example/b.md']);
  expect(readFileSync(join(folder, 'a.example/b.md'), 'utf8')).toMatch(/\nNew\n$/);
});

test('pages whose names collide each keep a file of their own', async () => {
  const folder = scratchFolder();
  const pages = ['a', 'A', 'a.html', 'x'.repeat(300), `${'x'.repeat(300)}y`].map((path) => page(path));
  expect(await sync(folder, ...pages)).toEqual({ ...NONE, written: 5 });
  expect(new Set(files(folder).map((path) => path.toLowerCase())).size).toBe(5);
  expect(await sync(folder, ...pages.slice(1).reverse())).toEqual({ ...NONE, unchanged: 4, removed: 1 });
});

test("never touches the user's files, edits or copies", async () => {
  const folder = scratchFolder();
  const at = (name: string) => join(folder, 'a.example', name);
  await sync(folder, page('edited'), page('copied'));
  appendFileSync(at('edited.md'), 'My note');
  copyFileSync(at('copied.md'), at('copy.md'));
  writeFileSync(at('mine.md'), 'Mine');
  const contents = () => ['edited.md', 'copy.md', 'mine.md'].map((name) => readFileSync(at(name), 'utf8'));
  const before = contents();
  const changes = await sync(folder, page('edited', { markdown: 'New' }), page('mine'));
  expect(changes).toEqual({ ...NONE, written: 1, removed: 1, skipped: ['a.example/edited.md'] });
  expect(await sync(folder)).toEqual({ ...NONE, removed: 1 });
  expect(contents()).toEqual(before);
});

test('follows no link, and goes on past a file that is in the way', async () => {
  const [folder, outside] = [scratchFolder(), scratchFolder()];
  mkdirSync(join(folder, 'a.example'));
  symlinkSync(outside, join(folder, 'a.example/linked'));
  symlinkSync(join(outside, 'target'), join(folder, 'a.example/a.md'));
  writeFileSync(join(folder, 'a.example/file'), '');
  const changes = await sync(folder, page('linked/x/y'), page('file/x'), page('a'));
  expect(changes).toEqual({ ...NONE, written: 1, skipped: ['a.example/linked/x/y.md', 'a.example/file/x.md'] });
  expect(listing(outside)).toEqual([]);
});

test('removes nothing if the documents cannot all be read', async () => {
  const folder = scratchFolder();
  await sync(folder, page('a'), page('b'));
  async function* broken() {
    yield [page('a')];
    throw new Error('database gone');
  }
  await expect(syncMarkdownFolder(folder, broken(), Readable.from([]), OWNER)).rejects.toThrow(/^database gone$/);
  expect(files(folder)).toHaveLength(2);
});

test("leaves the files of another collection's export", async () => {
  const folder = scratchFolder();
  await sync(folder, page('theirs'));
  const changes = await syncMarkdownFolder(folder, Readable.from([[page('ours')]]), Readable.from([]), {
    ...OWNER,
    id: 'another',
  });
  expect(changes).toEqual({ ...NONE, written: 1 });
  expect(files(folder)).toEqual(['a.example/ours.md', 'a.example/theirs.md']);
});

test('refuses a file as the folder', async () => {
  await expect(sync(scratchFile('out', ''))).rejects.toMatchObject({ name: 'UsageError' });
});

test('after kills, the next run still knows every file that was written', async () => {
  const folder = scratchFolder();
  const script = `const { syncMarkdownFolder } = await import('./dist/export/index.js');
    await syncMarkdownFolder(process.argv[1], (async function* () {
      for (let i = 0; ; i++) {
        if (i === 20) console.log('going');
        yield [{ id: 'id' + i, url: 'https://a.example/' + i, data: {}, markdown: String(process.pid).repeat(50000) }];
      }
    })());`;
  for (let kills = 0; kills < 3; kills++) {
    const child = spawn(process.execPath, ['--input-type=module', '-e', script, folder]);
    onTestFinished(() => void child.kill());
    await once(child.stdout, 'data');
    child.kill('SIGKILL');
    await once(child, 'exit');
  }
  for (const path of files(folder)) everSynced.add(`id${/(\d+)\.md$/.exec(path)?.[1]}`);
  expect((await sync(folder, page('kept'))).removed).toBeGreaterThanOrEqual(20);
  expect(files(folder)).toEqual(['a.example/kept.md']);
});
