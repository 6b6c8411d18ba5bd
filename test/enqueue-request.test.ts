import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readEnqueueFile } from '../src/enqueue/protocol/file.js';
import { readRequest } from '../src/enqueue/protocol/request.js';
import { Refusal } from '../src/enqueue/protocol/response.js';
import { parseEnqueue } from '../src/enqueue/protocol/syntax.js';
import { SAVED_AS, scratchFile } from './support/scratch-files.js';

const read = (text, format = text.startsWith('<') ? 'xml' : 'json') => readRequest(parseEnqueue(format, text));
const dataOf = (text) => read(text)[0].items[0].data.map(({ contentType, bytes }) => [contentType, bytes.toString()]);
const pushing = (data) => `<crawl-url url="app://1" status="complete">${data}</crawl-url>`;

function refusalOf(text) {
  try {
    read(text);
  } catch (error) {
    if (error instanceof Refusal) return `${error.code}: ${error.message}`;
    throw error;
  }
}

const XML = `<?xml version="1.0"?>
<crawl-urls synchronization="indexed" originator="notes" xmlns="urn:any">
  <!-- A comment. -->
  <crawl-url url="https://example.com/?a=1&amp;b=2" enqueue-type="forced" synchronization="none"/>
  <index-atomic abort-batch-on-error="abort-batch-on-error" enqueue-id="7">
    <crawl-url url="app://notes/1" status="complete" forced-vse-key="k">
      <crawl-data content-type="text/plain" encoding="text">Café,
two lines.</crawl-data>
    </crawl-url>
    <crawl-delete vse-key="old"/>
    <crawl-state name="place">12</crawl-state>
  </index-atomic>
</crawl-urls>
`;

describe('an enqueue request', () => {
  it('means the same in XML and in JSON', () => {
    const data = { node: 'crawl-data', 'content-type': 'text/plain', text: 'Café,\ntwo lines.' };
    const members = [
      { node: 'crawl-url', url: 'app://notes/1', status: 'complete', 'forced-vse-key': 'k', items: [data] },
      { node: 'crawl-delete', 'vse-key': 'old', url: null },
      { node: 'crawl-state', name: 'place', text: '12' },
    ];
    const items = [
      { node: 'crawl-url', url: 'https://example.com/?a=1&b=2', 'enqueue-type': 'forced', synchronization: 'none' },
      { node: 'index-atomic', 'abort-batch-on-error': true, 'enqueue-id': 7, items: members },
    ];
    expect(read(XML)).toEqual(read(JSON.stringify({ synchronization: 'indexed', originator: 'notes', items })));
    expect(read(XML)).toMatchObject([
      { level: 'none', items: [{ kind: 'fetch', type: 'forced', originator: 'notes' }] },
      {
        level: 'indexed',
        atomic: { abortOnError: true, partial: false, enqueueId: '7' },
        items: [{ kind: 'push', vseKey: 'k', enqueueId: '7' }, { kind: 'delete' }, { kind: 'state', value: '12' }],
      },
    ]);
  });

  it.each(Object.entries(SAVED_AS))('reads a file saved as %s', async (_, save) => {
    const { format, text } = await readEnqueueFile(scratchFile('batch', save(XML)));
    expect(read(text, format)).toEqual(read(XML));
  });

  it("heeds a file's own encoding, and not that of a page inside it", async () => {
    const textOf = async (bytes) => dataOf((await readEnqueueFile(scratchFile('batch', bytes))).text)[0][1];
    const plain = pushing('<crawl-data>é</crawl-data>');
    expect(await textOf(Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${plain}`, 'latin1'))).toBe('é');
    expect(await textOf(pushing('<crawl-data><meta charset="latin1"/>é</crawl-data>'))).toMatch(/é$/);
    await expect(textOf(Buffer.from(plain, 'latin1'))).rejects.toThrow('Save it as UTF-8');
  });

  it('takes content as text, CDATA, elements or base64', () => {
    const data = [
      '<crawl-data content-type="text/html; charset=latin1"><![CDATA[<!DOCTYPE html><p>é]]> &amp;</crawl-data>',
      '<crawl-data>\r\n😀<a x="1">b &amp; <crawl-data/></a><c/></crawl-data >',
      '<crawl-data encoding="base64" content-type="text/plain">aGVs\n bG8=</crawl-data>',
    ];
    expect(dataOf(pushing(data.join('')))).toEqual([
      ['text/html; charset=utf-8', '<!DOCTYPE html><p>é &'],
      ['application/xml; charset=utf-8', '\r\n😀<a x="1">b &amp; <crawl-data/></a><c/>'],
      ['text/plain', 'hello'],
    ]);
  });

  it("gives a group its members' highest level, and an open part no more than enqueued", () => {
    const member = '<crawl-delete url="app://1" synchronization="indexed"/>';
    expect(read(`<index-atomic>${member}</index-atomic>`)[0].level).toBe('indexed');
    expect(read(`<index-atomic partial="partial" enqueue-id="1">${member}</index-atomic>`)[0].level).toBe('enqueued');
  });

  it.each([
    ['', 'invalid-node: The request is empty'],
    ['<!DOCTYPE a [<!ENTITY b "c">]><crawl-urls/>', 'invalid-node: XML with a DOCTYPE'],
    ['<crawl-urls>\n<crawl-url url="a.com">\n</crawl-urls>', /^invalid-node: The XML is not well formed: line 3/],
    ['<crawl-url url="https://a.com/?a&b"/>', /^invalid-node: The XML is not well formed.*&amp;/],
    ['<crawl-url url="a.com" url="b.com"/>', /^invalid-node: .*duplicate attribute/],
    ['<crawl-url url="a.com"/><crawl-url url="b.com"/>', /^invalid-node: .*one root/],
    [pushing(`<crawl-data>${'<a>'.repeat(300)}`), 'invalid-node: The XML nests more than 256'],
    [`${'{"node":"crawl-urls","items":['.repeat(2000)}${']}'.repeat(2000)}`, 'nest more than 8'],
    ['{"items": [', 'invalid-node: The JSON is not well formed'],
    ['[]', 'invalid-node: The root is not an object'],
    ['{"items": ["a.com"]}', 'invalid-node: Child 1 of crawl-urls is not an object'],
    ['<crawl-urls>https://a.com/</crawl-urls>', 'invalid-node: crawl-urls: it cannot hold text'],
    ['<crawl-urls><crawl-uri/></crawl-urls>', 'invalid-node: Child 1 of crawl-urls is "crawl-uri"'],
    [
      '<crawl-urls><crawl-url url="a.com"/><crawl-url uri="a"/></crawl-urls>',
      'invalid-attr: crawl-urls/crawl-url[2]: there is no attribute "uri"',
    ],
    ['<crawl-url node="crawl-delete" url="a.com"/>', 'invalid-attr: crawl-url on line 1'],
    ['<crawl-url url="a.com" synchronization="soon"/>', 'invalid-attr: crawl-url: synchronization is "soon"'],
    ['<crawl-url url="a.com" force-allow="no"/>', 'invalid-attr: crawl-url: force-allow is "no"'],
    ['{"node": "crawl-url", "url": {}}', 'invalid-attr: crawl-url: url must be a string'],
    ['{"node": "crawl-delete", "vse-key": "a\\u0000"}', 'invalid-attr: crawl-delete: vse-key holds a NUL'],
    ['<crawl-url url="file:///notes.txt"/>', /^malformed-crawl-url: .*only http and https/],
    [
      '<crawl-url url="https://me:secret@a.com/"/>',
      /^malformed-crawl-url: crawl-url: url cannot be used: a URL cannot/,
    ],
    ['<crawl-url url="sitemap:https://a.com/" status="complete"/>', /^malformed-crawl-url: .*scheme sitemap/],
    ['<crawl-url url="a.com"><crawl-data>a</crawl-data></crawl-url>', /^malformed-crawl-url: .*status="complete"/],
    [pushing('<crawl-data encoding="base64">no!</crawl-data>'), /^malformed-crawl-url: .*not base64/],
    [pushing('<crawl-data encoding="text"><p/></crawl-data>'), /^malformed-crawl-url: .*holds elements/],
    ['<crawl-delete/>', 'malformed-crawl-delete: crawl-delete: it needs exactly one'],
    ['<index-atomic/>', 'malformed-index-atomic: index-atomic: it is empty'],
    ['<index-atomic><index-atomic/></index-atomic>', 'malformed-index-atomic: Child 1'],
    ['<crawl-state name="a"><b/></crawl-state>', 'malformed-crawl-state: crawl-state: it cannot hold other nodes'],
    [`<crawl-urls>${'<crawl-delete vertex="1"/>'.repeat(100_001)}</crawl-urls>`, 'more than 100,000 items'],
  ])('refuses bad request %#', (text, expected) => {
    expect(refusalOf(text)).toMatch(expected);
  });

  it('answers any damage with a request or a refusal', () => {
    const damaged = fc.tuple(fc.nat(XML.length), fc.nat(12), fc.string({ maxLength: 3 }));
    const refusals = fc
      .sample(damaged, { seed: 1, numRuns: 1000 })
      .map(([at, cut, text]) => refusalOf(XML.slice(0, at) + text + XML.slice(at + cut)));
    expect(refusals.filter(Boolean).length).toBeGreaterThan(500);
  });
});
