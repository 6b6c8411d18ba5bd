import { expect, it } from 'vitest';
import { docId } from '../../src/model/url-key.js';
import { at, push, type Start } from './stand-in.js';

const cursors = (changes) => changes.map(({ cursor }) => Number(cursor));

export function feedCases(start: Start) {
  it('keeps the number of a document while it changes, and never gives that number to another', async () => {
    const crawler = await start({}, []);
    const numbers = () => crawler.store.db.selectFrom('documents').select(['url', 'number']).orderBy('url').execute();
    await crawler.enqueue(push('/a', 'one'), push('/b', 'b'));
    await crawler.enqueue(push('/a', 'two'), { kind: 'delete', url: at('/b') }, push('/c', 'c'));
    expect(await numbers()).toEqual([
      { url: at('/a'), number: 1 },
      { url: at('/c'), number: 3 },
    ]);
  });

  it('lists the latest change of each document, oldest first', async () => {
    const crawler = await start({}, []);
    const { documents } = crawler.store;
    await crawler.enqueue(push('/a', 'one'), push('/b', 'b'), push('/c', 'c'));
    await crawler.enqueue(push('/a', 'two'), { kind: 'delete', url: at('/b') });
    expect(await documents.changes(0, 10)).toMatchObject([
      { cursor: '3', type: 'upsert', url: at('/c') },
      { cursor: '4', type: 'upsert', document: { text: 'two' } },
      { cursor: '5', type: 'delete', id: docId(at('/b')) },
    ]);
    expect(cursors(await documents.changes(3, 1))).toEqual([4]);
    expect(await documents.changes(5, 10)).toEqual([]);
    const [first, second] = await documents.page('', 10);
    expect(await documents.page(first.id, 10)).toEqual([second]);
    expect([await documents.get(first.id), await documents.get(docId(at('/b')))]).toEqual([first, undefined]);
  });

  it('bounds a page in bytes, but never splits an atomic group', async () => {
    const crawler = await start({}, []);
    const { documents } = crawler.store;
    const items = ['/b', '/c', '/d', '/e'].map((path) => push(path, 'x'.repeat(1000)));
    await crawler.enqueue(
      push('/a', 'x'.repeat(1000)),
      { items, atomic: { abortOnError: false, partial: false } },
      push('/f', 'f'),
    );
    expect(cursors(await documents.changes(0, 10, 100))).toEqual([1]);
    expect(cursors(await documents.changes(1, 1, 100))).toEqual([2, 3, 4, 5]);
  });

  it('winds a consumer back when a former owner turns out to have sent late', async () => {
    const { feed } = (await start({}, [])).store;
    await feed.claim('sink', 'one');
    expect(await feed.advance('sink', 'one', { after: 0, position: 9, error: null })).toBe(true);
    expect(await feed.advance('sink', 'former', { after: 3, position: 5, error: null })).toBe(false);
    expect(await feed.advance('sink', 'one', { after: 9, position: 12, error: null })).toBe(false);
    expect(await feed.claim('sink', 'one')).toMatchObject({ owner: 'one', position: 3 });
  });

  it('gives each consumer one owner and a position of its own', async () => {
    const crawler = await start({}, []);
    const { feed, reports } = crawler.store;
    await crawler.enqueue(push('/a', 'a'), push('/b', 'b'));
    await feed.claim('fast', 'one');
    await feed.claim('slow', 'one');
    expect(await feed.claim('fast', 'two')).toMatchObject({ owner: 'one', position: 0 });
    expect(await feed.advance('fast', 'two', { position: 1, error: null })).toBe(false);
    const refusal = { id: docId(at('/a')), url: at('/a'), reason: 'too large' };
    expect(
      await feed.advance('fast', 'one', { position: 2, error: null, sent: [refusal.id], rejected: [refusal] }),
    ).toBe(true);
    await feed.advance('slow', 'one', { error: 'down' });
    expect((await reports.overview()).consumers).toMatchObject([
      { name: 'fast', behind: 0, rejected: 1, error: null },
      { name: 'slow', behind: 2, rejected: 0, error: 'down' },
    ]);
    expect((await reports.facts(at('/a'))).rejections).toMatchObject([refusal]);
    await feed.advance('fast', 'one', { position: 2, error: null, sent: [refusal.id] });
    expect((await reports.facts(at('/a'))).rejections).toEqual([]);
    await crawler.leave();
    expect(await feed.claim('fast', 'two')).toMatchObject({ owner: 'two', position: 2 });
  });
}
