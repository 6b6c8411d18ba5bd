import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { readAuditLog, readCheckpoint } from '../src/enqueue/audit-log.js';
import { onBothDatabases } from './support/databases.js';
import { fates, get, group, held, openCollection, pushed, remove } from './support/enqueue.js';
import { html, links, startSite } from './support/site.js';

const vxml = (url, text, more = {}) => pushed(url, text, more, { 'content-type': 'application/vxml' });
const child = (name, parent, text = name) => pushed(`app://${name}`, text, { 'parent-url': `app://${parent}` });
const prune = (url) => remove(url, { recursive: true });

describe('VXML', () => {
  it('makes a document of each document, with its contents as title, text and fields', async () => {
    const { xml, documents, collection } = await openCollection({ dropSelectors: ['div'] });
    const response = await xml(`
      <crawl-url url="crm://case/7" status="complete" synchronization="indexed" enqueue-type="reenqueued"
                 forced-vse-key="case-7" forced-vse-key-normalized="forced-vse-key-normalized">
        <crawl-data encoding="xml" content-type="application/vxml">
          <vxml>
            <document url="https://crm.example.com/7">
              <content name="title">Pumps &amp;amp; valves</content>
              <content name="author" type="text">Support &lt;desk&gt;</content>
              <content name="last-modified" indexed="false">1700000000</content>
              <content name="tag">leak</content>
              <content name="tag">urgent</content>
              <content name="secret" action="discard">swordfish</content>
              <content name="snippet"><![CDATA[<h2>Cause</h2><p>The <b>gasket</b> split.</p><script>x()</script>]]></content>
            </document>
            <document>A second note</document>
          </vxml>
        </crawl-data>
      </crawl-url>`);
    expect(fates(response)).toEqual(['success']);
    const [first, second] = await documents();
    expect(first).toMatchObject({
      title: 'Pumps & valves',
      author: 'Support <desk>',
      publishedAt: '2023-11-14T22:13:20.000Z',
      contentType: 'application/vxml',
      markdown: expect.stringContaining('## Cause\n\nThe **gasket** split.'),
    });
    expect(first.data.fields).toEqual({
      url: 'https://crm.example.com/7',
      author: 'Support <desk>',
      'last-modified': '1700000000',
      tag: ['leak', 'urgent'],
    });
    expect(JSON.stringify(first)).not.toMatch(/swordfish|x\(\)/);
    expect(second.text).toBe('A second note');
    const totals = ['valves', 'gasket', 'urgent', '1700000000'].map(async (q) => (await collection.search(q)).total);
    expect(await Promise.all(totals)).toEqual([1, 1, 1, 0]);
    expect((await collection.search('gasket', { filter: ['tag=leak'] })).total).toBe(1);

    await xml('<crawl-delete vse-key="case-7" vse-key-normalized="vse-key-normalized"/>');
    expect(await documents()).toEqual([]);
  });

  it("takes bare contents, base64, and a document's own vse-key", async () => {
    const { send, texts } = await openCollection();
    const latin1 =
      '<?xml version="1.0" encoding="ISO-8859-1"?><document vse-key="k"><content>café</content></document>';
    const data = { 'content-type': 'application/vxml-unnormalized', encoding: 'base64' };
    await send(
      'indexed',
      vxml('app://bare', '<content name="a">one</content><content name="__proto__">two</content>'),
      pushed('app://coded', Buffer.from(latin1, 'latin1').toString('base64'), {}, data),
      vxml('app://titled', '<document><content name="title">Only a title</content></document>'),
    );
    expect(await texts()).toEqual({
      'app://bare': expect.stringMatching(/^one\s+two$/),
      'app://coded': 'café',
      'app://titled': '',
    });
    await send('indexed', remove(undefined, { 'vse-key': 'k' }));
    expect(await texts()).not.toHaveProperty(['app://coded']);
  });

  it('lets no unfinished markup in one content hide or change the next', async () => {
    const { send, documents } = await openCollection();
    const ends = [
      '<!-- cut',
      '<a href="cut',
      '<textarea>',
      '<script>',
      '<div hidden><div>',
      '<b>',
      '<plaintext>',
      '</div></div>',
    ];
    const contents = (end) => `<content><![CDATA[first ${end}]]></content><content>second</content>`;
    await send('indexed', ...ends.map((end, n) => vxml(`app://${n}`, contents(end))));
    expect((await documents()).map(({ markdown }) => markdown)).toEqual(ends.map(() => 'first\n\nsecond'));
  });

  it('reads the elements inside a content as they were written', async () => {
    const { send, documents } = await openCollection();
    const snippet = `<script src="a.js"/>Put &lt;style&gt; in <a href="https://a.test/?b&amp;c">the head</a>.<br/>
      Write <code><![CDATA[<title>]]></code> too.`;
    await send('indexed', vxml('app://1', `<content>${snippet}</content>`));
    const [{ text, markdown }] = await documents();
    expect(text).toBe('Put <style> in the head.\nWrite <title> too.');
    expect(markdown).toContain('[the head](https://a.test/?b&c)');
  });

  it('keeps styles, scripts, comments and attributes out of fields', async () => {
    const { send, documents } = await openCollection();
    const note = '<style>p{}</style><p>One <a title="a>b">two</a></p><!-- a > b --><script>x()</script><p>three';
    await send('indexed', vxml('app://1', `<content name="description"><![CDATA[${note}]]></content>`));
    expect((await documents())[0].description).toBe('One two three');
  });

  it('gives a document the contents that follow another inside it', async () => {
    const { send, documents } = await openCollection();
    await send('indexed', vxml('app://1', '<document>mail<document>attachment</document>signature</document>'));
    expect((await documents()).map(({ text }) => text.split(/\s+/))).toEqual([['mail', 'signature'], ['attachment']]);
  });

  it("takes a date without a zone as UTC, whatever the machine's zone", async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { send, documents } = await openCollection();
    const dates = [
      '2024-01-31T10:00:00',
      '2024-01-31 10:00',
      'Jan 31, 2024 10:00 AM',
      '2024-01-31T10:00:00.000Z',
      '2024-01-31T12:00:00+02:00',
      'Wed, 31 Jan 2024 05:00:00 EST',
      'Wed, 31 Jan 2024 11:00:00 +0100',
    ];
    await send('indexed', ...dates.map((date, n) => vxml(`app://${n}`, `<content name="date">${date}</content>`)));
    expect((await documents()).map(({ publishedAt }) => publishedAt)).toEqual(
      dates.map(() => '2024-01-31T10:00:00.000Z'),
    );
  });

  it('fails a content whose HTML nests too deep to be read quickly', async () => {
    const { send } = await openCollection();
    const { items } = await send('indexed', vxml('app://1', `<content><![CDATA[${'<b>'.repeat(1001)}]]></content>`));
    expect(items[0].message).toContain('more than 1,000 elements deep');
  });

  it('fails only the item that is faulty or restricted, and keeps what its URL had', async () => {
    const { send, texts } = await openCollection();
    await send('indexed', pushed('app://1', 'kept'));
    const faulty = [
      '<document>',
      '<vxml/>',
      '<document/>'.repeat(10_001),
      '<content acl="+staff">pay</content>',
      '<!DOCTYPE a><content>b</content>',
    ];
    const response = await send('indexed', ...faulty.map((text) => vxml('app://1', text)), pushed('app://2', 'new'));
    expect(response.items.map(({ message }) => message?.match(/well formed|neither|10,000|acl/)[0])).toEqual([
      'well formed',
      'neither',
      '10,000',
      'acl',
      'well formed',
      undefined,
    ]);
    expect(await texts()).toEqual({ 'app://1': 'kept', 'app://2': 'new' });
  });
});

it('refuses an empty crawl-state, and a recursive delete by vse-key', async () => {
  const { xml, collection } = await openCollection();
  await xml('<crawl-state name="at">12</crawl-state>');
  for (const empty of ['<crawl-state name="at"/>', '<crawl-state name="at">\n</crawl-state>'])
    expect((await xml(empty)).error).toBe('malformed-crawl-state');
  expect(await readCheckpoint(collection, 'at')).toBe('12');
  expect((await xml('<crawl-delete vse-key="k" recursive="recursive"/>')).error).toBe('malformed-crawl-delete');
});

onBothDatabases((newPlace) => {
  const open = async (settings = {}, running = true) =>
    openCollection(settings, { ...(await newPlace()).options, running });

  it('a recursive delete follows parent-url, round a ring and from a parent that has no document', async () => {
    const { send, texts, collection } = await open({ auditLog: true });
    const ring = [child('a', 'd'), child('b', 'a'), child('c', 'a'), child('d', 'c')];
    await send('indexed', ...ring, child('e', 'folder'), child('moved', 'a'), child('freed', 'a'));
    await send('indexed', child('moved', 'elsewhere'), pushed('app://freed', 'freed'));
    const response = await send('indexed', prune('app://a'), prune('app://folder'), prune('app://nothing'));
    expect(response).toMatchObject({ 'n-success': 3, 'pipeline-size': 0 });
    expect(fates(response)).toEqual(['success', 'success', 'nonexistent']);
    expect(await texts()).toEqual({ 'app://moved': 'moved', 'app://freed': 'freed' });
    expect((await readAuditLog(collection)).entries.filter(({ node }) => node === 'crawl-delete')).toHaveLength(3);
  });

  it('a recursive delete follows links, and keeps its place among the operations on each descendant', async () => {
    const slow = held(html('slow'));
    const site = await startSite({
      '/': html('home', links('/hub', '/other')),
      '/hub': html('hub', links('/leaf', '/')),
      '/leaf': html('leaf'),
      '/other': html('other'),
      '/slow': slow.route,
    });
    const { send, documents } = await open({ seeds: [site.url()] });
    await expect.poll(async () => (await documents()).length).toBe(4);
    const parent = { 'parent-url': site.url('/hub') };
    await send(
      'enqueued',
      get(site.url('/slow'), parent),
      prune(site.url('/hub')),
      pushed(site.url('/late'), 'late', parent),
    );
    slow.release();
    await expect.poll(async () => site.paths(await documents())).toEqual(['/', '/late', '/other']);
  });

  it('a recursive delete keeps its place in a group, and in the offline queue', async () => {
    const { send, texts, collection } = await open({}, false);
    await send('enqueued', child('a', 'root'), child('b', 'root'), child('c', 'b'));
    await send(
      'enqueued',
      group([prune('app://root'), child('a', 'root', 'again')], { 'enqueue-id': 'g', partial: true }),
    );
    await send('enqueued', group([], { 'enqueue-id': 'g' }));
    await (await collection.start()).done;
    expect(await texts()).toEqual({ 'app://a': 'again' });
  });
});
