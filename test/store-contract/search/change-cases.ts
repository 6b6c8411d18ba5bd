import fc from 'fast-check';
import { expect, it } from 'vitest';
import { encodeSections } from '../../../src/model/sections.js';
import { readManifest } from '../../../src/search/index.js';
import { rowsOf } from '../../support/stores.js';
import { at, facts, page, type Start } from '../stand-in.js';
import { indexed, pushOf } from './indexed.js';

const WORDS = ['w1', 'w2', 'w3', 'w4', 'w5', 'w6', 'w7', 'w8'];

export function changeCases(start: Start) {
  it('agrees with the documents through additions, edits, deletions, merges and a vacuum', async () => {
    const change = fc.tuple(
      fc.nat(150),
      fc.option(fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 200, size: 'max' }), { freq: 4 }),
    );
    const commits = fc.sample(fc.uniqueArray(change, { minLength: 1, maxLength: 6, selector: ([name]) => name }), {
      seed: 3,
      numRuns: 120,
    });
    const { crawler, found, search } = await indexed(start, { first: 'first' });
    const texts = new Map<number, string>();
    const having = (test) =>
      [...texts]
        .filter(([, text]) => test(` ${text} `))
        .map(([name]) => String(name))
        .sort()
        .join(' ');
    for (const [n, changes] of commits.entries()) {
      for (const [name, words] of changes) words ? texts.set(name, words.join(' ')) : texts.delete(name);
      await crawler.enqueue(
        ...changes.map(([name, words]) =>
          words ? pushOf(String(name), words.join(' ')) : { kind: 'delete', url: at(`/${name}`) },
        ),
      );
      const [a, b, c] = [n, n >> 1, n >> 3].map((k) => WORDS[k % WORDS.length]);
      expect(await found(`"${a} ${b} ${c}"`, { limit: 200 })).toBe(having((text) => text.includes(` ${a} ${b} ${c} `)));
      expect(await found(`${a} -${c}`, { limit: 200 })).toBe(having((text) => text.includes(a) && !text.includes(c)));
    }
    const { db } = crawler.store;
    expect((await readManifest(db)).segments.length).toBeLessThan(20);
    const before = await search('w1 w2');
    await crawler.store.control.vacuum();
    expect(await search('w1 w2')).toEqual(before);
    expect((await readManifest(db)).segments).toMatchObject([{ documents: texts.size + 1, deleted: 0 }]);
    expect(await rowsOf(db, 'SELECT entry FROM search_deletions')).toEqual([]);
  });

  it('answers from one commit while others replace its hits', async () => {
    const version = (n: number) => Array.from({ length: 20 }, (_, name) => pushOf(String(name), `shared version${n}`));
    const { crawler, search } = await indexed(start, { first: 'first' });
    await crawler.enqueue(...version(0));
    let isWriting = true;
    const writing = (async () => {
      for (let n = 1; n < 40; n++) await crawler.enqueue(...version(n));
    })().finally(() => (isWriting = false));
    while (isWriting) {
      const { total, hits } = await search('shared');
      expect([total, hits.length, new Set(hits.map(({ snippet }) => snippet)).size]).toEqual([20, 20, 1]);
    }
    await writing;
  });

  it('follows a changed anchor without a change to the feed', async () => {
    const anchored = (anchor: string) => ({
      ...page('Setup'),
      page: facts('Setup', {
        sections: encodeSections([{ level: 2, heading: 'Setup', anchor, line: 0, markdownLine: 0 }]),
      }),
    });
    const { crawler, search } = await indexed(start, { first: 'first' });
    await crawler.store.control.addSeeds([at('/')], false);
    await crawler.crawl({ '/': anchored('old') });
    const { change } = (await crawler.state()).last;
    await crawler.refresh({ '/': anchored('new') });
    expect((await search('setup')).hits).toMatchObject([{ link: at('/#new') }]);
    expect((await crawler.state()).last.change).toBe(change);
  });
}
