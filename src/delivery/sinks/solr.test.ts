import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasService } from '../../../test/support/services.js';
import type { Service } from '../../../test/support/services-process.js';
import { startSolr } from '../../../test/support/services-solr.js';
import { idOf, never, send, sinkCases, unavailable, upsert } from '../../../test/support/sink-cases.js';
import { ENGINES, json } from '../../../test/support/sink-engines.js';
import { respond, startSite } from '../../../test/support/site.js';
import { openSink } from './open-sink.js';

const { read, create, drop } = ENGINES.solr;
let server: Service;
const at = (core) => `${server.url}/${core}`;
const open = (core, settings = {}) => openSink({ kind: 'solr', url: at(core), ...settings }, 'default', send);
const definition = async (core) => (await json(`${at(core)}/schema`)).schema;

async function search(core, q, more = {}) {
  await read(at(core));
  const { response } = await json(`${at(core)}/select`, 'POST', { params: { q, ...more } });
  return response.docs.map(({ id }) => id);
}

function passage(n, vector) {
  const fields = { id: idOf(n), url: 'app://1', link: 'app://1', title: 'Page', headings: [], markdown: `Part ${n}` };
  return { cursor: '1', type: 'upsert', id: fields.id, url: fields.url, passage: fields, vector };
}

describe.skipIf(!hasService('solr'))('the Solr sink, on SolrCloud', () => {
  beforeAll(async () => {
    server = await startSolr('cloud');
  });
  afterAll(() => server?.close());

  it('gives each field its own type, whatever its first value looks like, and shows changes unasked', async () => {
    const sink = open('typed');
    await sink.deliver([upsert(1, { title: '404', publishedAt: '2020-05-06', data: { fields: { sku: '1' } } })], never);
    const fields = { sku: 'none', 'shoe size': ['large', 'wide'] };
    expect(await sink.deliver([upsert(2, { language: 'de', data: { fields } })], never)).toEqual([]);
    await expect.poll(async () => (await json(`${at('typed')}/select?q=*:*`)).response.numFound).toBe(2);
    expect(await search('typed', 'publishedAt:[2020-01-01T00:00:00Z TO 2021-01-01T00:00:00Z]')).toEqual([idOf(1)]);
    expect(await search('typed', '+language:de +data.fields.shoe_size:wide')).toEqual([idOf(2)]);
  });

  it("keeps the operator's fields, and rejects only the documents that they refuse", async () => {
    await create(at('picky'));
    await json(`${at('picky')}/schema`, 'POST', { 'add-field': { name: 'author', type: 'pint' } });
    expect(await open('picky').deliver([upsert(1, { author: 'A name' }), upsert(2)], never)).toEqual([
      { id: idOf(1), reason: expect.stringContaining("field 'author'") },
    ]);
    expect(await search('picky', '*:*')).toEqual([idOf(2)]);
  });

  it('finds a passage by its vector, and takes one that the model refused', async () => {
    const axis = (n) => Array.from({ length: 1536 }, (_, dimension) => Number(dimension === n));
    const batch = [passage(1, axis(1)), passage(2, axis(2)), passage(3, null)];
    const sink = open('vectors', { passages: true });
    expect(await sink.deliver(batch, never, { model: 'BAAI/bge:v1', dimensions: 1536 })).toEqual([]);
    for (const n of [1, 2]) expect(await search('vectors', `{!knn f=vector topK=1}[${axis(n)}]`)).toEqual([idOf(n)]);
    expect(await sink.index.compare(batch, never)).toEqual(['same', 'same', 'same']);
  });

  it('waits for a collection that another worker is still creating', async () => {
    await open('ready').deliver([], never);
    const answer = (status, body) => respond(status, { 'content-type': 'application/json' }, JSON.stringify(body));
    const schema = answer(200, { schema: await definition('ready') });
    let asked = 0;
    // A real Solr is in this state too briefly for a test to meet it every time.
    const busy = await startSite({
      '/solr/pages/schema?wt=json': (request, response) => (++asked > 3 ? schema : respond(404))(request, response),
      '*': answer(400, { error: { msg: 'collection already exists: pages' } }),
    });
    expect(await open('', { url: busy.url('/solr/pages') }).deliver([], never)).toEqual([]);
    expect(asked).toBe(4);
  });

  it('does not take a wrong path for a missing collection', async () => {
    const { index } = open('', { url: server.url.replace(/solr$/, 'pages') });
    expect((await unavailable(index.isMissing(never))).message).toContain('No Solr answers');
  });

  // Solr keeps no empty text, and a date only as a time.
  const kept = ({ id, title = '', text = '', markdown = '', author, data }) => ({
    id,
    title,
    text,
    markdown,
    author: author || null,
    data: typeof data === 'string' ? JSON.parse(data) : data,
  });
  sinkCases({
    service: () => server,
    open,
    definition,
    search,
    kept,
    isUnlimited: true,
    documents: async (core) => (await read(at(core))).map(kept).sort((a, b) => a.id.localeCompare(b.id)),
    countFields: async (core) => (await definition(core)).fields.length,
    drop: (core) => drop(at(core)),
  });
});

describe.skipIf(!hasService('solr'))('the Solr sink, on a standalone server', () => {
  beforeAll(async () => {
    server = await startSolr('standalone');
  });
  afterAll(() => server?.close());

  const createCore = (name) => json(`${server.url}/admin/cores?action=CREATE&name=${name}&configSet=${name}`);

  it('says how to make a missing core, and fills it once it is there', async () => {
    const sink = open('plain');
    expect(await sink.index.isMissing(never)).toBe(true);
    expect((await unavailable(sink.deliver([upsert(1)], never))).message).toContain('bin/solr create -c plain');
    await createCore('plain');
    expect(await sink.deliver([upsert(1, { title: 'Vacuum' }), upsert(2)], never)).toEqual([]);
    expect(await search('plain', 'vacuum')).toEqual([idOf(1)]);
  });

  it('sends a schema that cannot be edited the fields that it has, and compares those that it stores', async () => {
    await createCore('classic');
    const sink = open('classic');
    for (const n of [1, 2]) expect(await sink.deliver([upsert(n, { text: `Word${n}` })], never)).toEqual([]);
    expect(await search('classic', 'text:word2')).toEqual([idOf(2)]);
    expect(await sink.index.compare([upsert(1), upsert(2, { title: 'Other' })], never)).toEqual(['same', 'different']);
    const refusal = await unavailable(open('classic', { passages: true }).deliver([passage(1)], never));
    expect(refusal.message).toContain('Add the field markdown');
  });
});
