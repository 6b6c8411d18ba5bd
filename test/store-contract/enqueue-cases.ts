import { randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { enqueueReports, intakeWriter } from '../../src/enqueue/intake.js';
import { docId } from '../../src/model/url-key.js';
import { at, gone, page, push, redirect, type Start } from './stand-in.js';

const get = (path: string, more = {}) => ({ kind: 'fetch', url: at(path), type: 'none', forceAllow: false, ...more });
const remove = (path: string) => ({ kind: 'delete', url: at(path) });
const group = (items, more = {}) => ({ items, atomic: { abortOnError: false, partial: false, ...more } });
const states = (results) => results.map(({ state, siphoned }) => siphoned ?? state);

export function enqueueCases(start: Start) {
  it('fetches a URL outside the scope, once unless it is forced', async () => {
    const crawler = await start({}, []);
    const site = { '/a': page('a') };
    const pending = await crawler.enqueue(get('/a'));
    expect(states(pending)).toEqual(['pending']);
    await crawler.crawl(site);
    expect(await crawler.results(pending)).toEqual([{ state: 'success', cursor: 1, documents: [docId(at('/a'))] }]);
    const [again, forced] = await crawler.enqueue(get('/a'), get('/a', { type: 'forced' }));
    await crawler.crawl(site);
    expect(states([again, ...(await crawler.results([forced]))])).toEqual(['duplicate', 'unchanged']);
  });

  it('aborts a group that is never closed, and its late parts, and then takes it again', async () => {
    const crawler = await start({ auditLog: true, highWater: 2, lowWater: 1 }, []);
    const part = (partial: boolean, ...items) => group(items, { partial, enqueueId: 'batch' });
    await crawler.enqueue(push('/old', 'old'), part(true, push('/a', 'a'), remove('/old')));
    expect((await crawler.sync()).state).toMatchObject({ items: { open: 2 }, throttle: { on: true } });

    await crawler.configure({ auditLog: true, highWater: 2, lowWater: 1, partialTimeout: '1ms' });
    await expect.poll(async () => (await crawler.sync()).state.items.open).toBeUndefined();
    expect(crawler.last.state).toMatchObject({ counts: { expiredGroups: 1 }, throttle: { on: false } });
    await crawler.configure({ auditLog: true });
    expect(states(await crawler.enqueue(part(true, push('/b', 'b'))))).toEqual(['aborted']);
    expect(states(await crawler.enqueue(part(false, push('/c', 'c'))))).toEqual(['aborted']);
    expect(states(await enqueueReports(crawler.store.db).audit(null, 9))).toEqual([
      'success',
      ...Array(4).fill('aborted'),
    ]);
    expect(await crawler.texts()).toEqual({ '/old': 'old' });

    await crawler.enqueue(part(true, push('/a', 'a'), remove('/old')));
    await crawler.enqueue(part(false, push('/c', 'c')));
    expect(await crawler.texts()).toEqual({ '/a': 'a', '/c': 'c' });
    expect((await crawler.state()).items.expired).toBeUndefined();
  });

  it('applies the rules unless force-allow is set', async () => {
    const crawler = await start({ exclude: ['*/secret*'] }, []);
    const results = await crawler.enqueue(
      get('/secret1'),
      push('/secret2', 'no'),
      push('/secret3', 'yes', { forceAllow: true }),
    );
    expect(states(results)).toEqual(['filtered', 'filtered', 'success']);
    expect(await crawler.outcomes()).toEqual({ '/secret1': 'excluded', '/secret3': 'indexed' });
  });

  it('replaces all that a pushed URL held, and deletes by URL, key and vertex', async () => {
    const crawler = await start({}, []);
    await crawler.enqueue(push('app://notes/1', ['a', 'b', 'c']), push('/2', 'd', { vseKey: 'k' }));
    await crawler.enqueue(push('app://notes/1', ['e']), push('/3', 'f', { vseKey: 'k' }), push('/4', 'g'));
    expect(await crawler.texts()).toEqual({ 'app://notes/1': 'e', '/2': 'd', '/3': 'f', '/4': 'g' });
    const results = await crawler.enqueue(
      remove('app://notes/1'),
      { kind: 'delete', vseKey: 'k' },
      { kind: 'delete', vertex: docId(at('/4')) },
      remove('/never'),
      { kind: 'delete', vertex: 'unknown' },
    );
    expect(states(results)).toEqual(['success', 'success', 'success', 'nonexistent', 'nonexistent']);
    expect(await crawler.texts()).toEqual({});
  });

  it('applies the operations on one URL in order', async () => {
    const crawler = await start({}, []);
    const pending = await crawler.enqueue(get('/a'), remove('/a'), push('/a', 'pushed'));
    expect((await crawler.state()).items).toEqual({ fetching: 1, gate: 2 });
    await crawler.crawl({ '/a': page('fetched') });
    expect(states(await crawler.results(pending))).toEqual(['success', 'success', 'success']);
    expect(await crawler.texts()).toEqual({ '/a': 'pushed' });
  });

  it('shows a group in one commit, after its last part and its last fetch', async () => {
    const crawler = await start({}, []);
    await crawler.enqueue(group([push('/a', 'a')], { partial: true, enqueueId: 'g' }));
    const pending = await crawler.enqueue(group([get('/b'), get('/c')], { enqueueId: 'g' }));
    const [b] = await crawler.take();
    await crawler.sync({ visits: [crawler.visit(b, page('b'))] });
    expect(await crawler.texts()).toEqual({});
    await crawler.crawl({});
    expect(await crawler.texts()).toEqual({ '/a': 'a', '/b': 'b' });
    expect(states(await crawler.results(pending))).toEqual(['success', 'error']);
  });

  it('leaves no trace of a group that aborts', async () => {
    const crawler = await start({}, []);
    await crawler.enqueue(push('/kept', 'kept'));
    const pending = await crawler.enqueue(group([remove('/kept'), get('/a'), get('/b')], { abortOnError: true }));
    await crawler.crawl({ '/a': page('a'), '/b': gone });
    expect(states(await crawler.results(pending))).toEqual(['aborted', 'aborted', 'error']);
    expect(await crawler.texts()).toEqual({ '/kept': 'kept' });
  });

  it('keeps what arrives while nobody crawls, unless the offline queue is off', async () => {
    const crawler = await start({}, []);
    await crawler.leave();
    expect(await crawler.enqueue(push('/a', 'a'), get('/b'))).toMatchObject([{ offline: true }, { offline: true }]);
    await crawler.configure({ offlineQueue: false });
    expect(await crawler.enqueue(get('/c'))).toBe('terminating');
    await crawler.join();
    await crawler.crawl({ '/b': page('b') });
    expect(await crawler.texts()).toEqual({ '/a': 'a', '/b': 'b' });
    expect((await crawler.state()).items).toEqual({});
  });

  it('takes names and keys longer than an index entry', async () => {
    const crawler = await start({}, []);
    const long = randomBytes(9000).toString('base64');
    const checkpoint = (value: string) => ({ kind: 'state', name: long, value });
    await crawler.enqueue(group([get('/a', { vseKey: long }), checkpoint('1')], { partial: true, enqueueId: long }));
    await crawler.enqueue(group([], { enqueueId: long }), checkpoint('2'));
    await crawler.crawl({ '/a': page('a') });
    expect(await enqueueReports(crawler.store.db).checkpoint(long)).toBe('2');
    expect(states(await crawler.enqueue({ kind: 'delete', vseKey: long }))).toEqual(['success']);
  });

  it('logs final outcomes, and purges only what was read', async () => {
    const crawler = await start({ auditLog: true }, []);
    const [reports, intake] = [enqueueReports(crawler.store.db), crawler.store.use(intakeWriter)];
    await crawler.enqueue(push('/a', 'a', { originator: 'x', enqueueId: '1' }), { ...remove('/b'), originator: 'y' });
    const read = await reports.audit('x', 10);
    expect(read).toMatchObject([{ enqueueId: '1', node: 'crawl-url', subject: at('/a'), state: 'success' }]);
    await crawler.enqueue(push('/c', 'c', { originator: 'x' }));
    expect(await intake.purgeAudit(read[0].id, 'x')).toBe(1);
    expect((await reports.audit(null, 10)).map(({ subject }) => subject)).toEqual([at('/b'), at('/c')]);
  });

  it('advises a slower pace from the high water mark down to the low one', async () => {
    const crawler = await start({ highWater: 3, lowWater: 1 }, []);
    await crawler.enqueue(get('/a'), get('/b'), get('/c'));
    for (const on of [true, false]) {
      const [next] = await crawler.take();
      expect((await crawler.sync({ visits: [crawler.visit(next, gone)] })).state.throttle).toEqual({ id: 1, on });
    }
  });

  it("follows an enqueued URL's redirect within its domain, without widening the scope, and names one that leaves", async () => {
    const crawler = await start({}, []);
    const pending = await crawler.enqueue(get('/a'), get('/b'));
    await crawler.crawl({
      '/a': redirect('/new/'),
      '/new/': page('new', ['/new/more']),
      '/b': redirect('https://other.test/'),
    });
    expect(await crawler.outcomes()).toMatchObject({ '/new/': 'indexed', '/new/more': 'out-of-scope' });
    expect((await crawler.results(pending))[1].detail).toContain('https://other.test/, which is not fetched');
  });

  it('keeps the page that a force-allow URL led to', async () => {
    const crawler = await start({ exclude: ['*/secret*'] }, []);
    await crawler.enqueue(get('/secret', { forceAllow: true }));
    await crawler.crawl({ '/secret': { ...page('end'), redirects: 1, firstStatus: 302, finalUrl: at('/secret/') } });
    await crawler.configure({ exclude: ['*/secret*', '*/other'] });
    await crawler.crawl({});
    expect(await crawler.texts()).toEqual({ '/secret/': 'end' });
  });
}
