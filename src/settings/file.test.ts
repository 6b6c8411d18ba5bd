import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAVED_AS, scratchFile, scratchFolder } from '../../test/support/scratch-files.js';
import { readSettingsFile } from './file.js';
import { readHostsFile } from './hosts-file.js';

const read = (name: string, content: string | Buffer) => readSettingsFile(scratchFile(name, content));
const property = (name: string, value: string) =>
  `<property>\n<name>${name}</name>\n<value>${value}</value>\n<description>Any text.</description>\n</property>\n`;
const xml = (body: string) =>
  `<?xml version="1.0"?>\n<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>\n<configuration>\n${body}</configuration>\n`;

const FILES = {
  'flat.yaml':
    '# Comment\ninclude: "*é*"\nexclude:\nhttp.agent.version: 1.10\nhttp.timeout: 500\nhttp.version.1.1: no\n',
  'nested.yml':
    'include:\n  - "*é*"\nhttp:\n  agent:\n    version: 1.10\n    url:\n  timeout: 500\n  version:\n    1.1: false\n',
  'tabs.json':
    '{\n\t"include": ["*é*"],\n\t"agentVersion": "1.10",\n\t"http": {"timeout": 500},\n\t"http11": false,\n}\n',
  'nutch-site.xml': xml(
    `<!-- ${property('http.timeout', '1')} -->` +
      property('include', '<![CDATA[*é*]]>') +
      property('http.agent.version', '\n  1.10\n') +
      property('http.agent.url', '') +
      '<property><name>fetcher.server.delay</name><value/></property>' +
      property('http.timeout', '500') +
      property('http.version.1.1', 'false'),
  ),
};

describe.each(Object.entries(FILES))('%s', (name, text) => {
  test.each(Object.entries(SAVED_AS))('saved as %s', async (_, save) => {
    expect(await read(name, save(text))).toEqual({
      settings: { include: ['*é*'], agentVersion: '1.10', timeout: '500ms', http11: false },
      warnings: [],
    });
  });
});

test('text that looks like a number stays as written, at any depth', async () => {
  const { settings } = await read(
    'a.yaml',
    'credentials:\n  host: a.example\n  password: 007\n  headers: {X-On: true}\nmaxPages: ~',
  );
  expect(settings).toEqual({
    credentials: [{ host: 'a.example', password: '007', headers: { 'X-On': 'true' } }],
    maxPages: null,
  });
});

test('entries can share values through an anchor', async () => {
  const { settings } = await read(
    'a.yaml',
    'credentials:\n  - &a {host: a.example, token: t}\n  - {<<: *a, host: b.example}\n',
  );
  expect(settings.credentials?.[1]).toEqual({ host: 'b.example', token: 't' });
});

test("Nutch's other properties get one warning, which points out a slip", async () => {
  const others = Array.from({ length: 12 }, (_, i) => property(`plugin.p${i}`, 'x')).join('');
  const own = property('http.agent.name', 'A &amp; B') + property('http.robots.agents', '${http.agent.name},*');
  expect(await read('a.xml', xml(others + property('http.timeuot', '1') + own))).toEqual({
    settings: { agentName: 'A & B', robotsAgents: ['A & B'] },
    warnings: [
      expect.stringMatching(/13 properties.*: http.timeuot \(did you mean http.timeout\?\), plugin.p0.* and 3 more/),
    ],
  });
});

test('paths are relative to the file', async () => {
  const path = scratchFile('a.yaml', 'excludehosts.suffix.file: banned.txt\nwarc: ../warc\nchromium: chromium\n');
  expect((await readSettingsFile(path)).settings).toEqual({
    excludedHostsFile: join(dirname(path), 'banned.txt'),
    warc: join(dirname(path), '../warc'),
    chromium: 'chromium',
  });
});

test.each([
  ['bulk: true\nmaxPgaes: 1', /line 2: .*Did you mean maxPages/],
  ['http:\n  agent:\n    nmae: x', /line 3: .*Did you mean http.agent.name/],
  ['bulk: true\nperHost: lots', /line 2: perHost cannot be "lots"/],
  ['delay: 1\ndelay: 2', /line 2: .*twice/],
  ['delay: 1\nfetcher.server.delay: 2', /line 2: .*same setting/],
  ['exclude:\n  - *.pdf', /line 2: .*in quotes/],
  ['exclude:\n  - */private/*', /line 2: .*in quotes/],
  ['crawlPatterns:\n  - !*/tags/*', /line 2: .*in quotes/],
  ['fields:\n  price: #price', /line 2: .*# in quotes/],
  ['contentSelectors:\n  - #main', /line 2: .*# in quotes/],
  ['fields:\n\ta: b', /line 2: Tabs/],
  ['{\n"bulk": true\n"delay": 1}', /line [23]: /],
  ['https://a.example/\nhttps://b.example/', /line 1: Expected names with values/],
  [Buffer.from('include: café', 'latin1'), /line 1: .*UTF-8/],
  [xml(property('http.timeout', 'x')), /line 4: http.timeout: /],
  [xml('<property>\n<name>a</name><value>1\n</property>'), /line 5: <value> is never closed/],
  [xml(`<property><name>a</name>\n${property('http.timeout', '1')}`), /line 4: <property> is never closed/],
  [xml('<property><value>1</value></property>'), /line 4: .*no <name>/],
  [xml('<property><name>http.timeout</name><vlaue>1</vlaue></property>'), /line 4: .*Did you mean value/],
  ['<configuration>\n<property><name>http.timeout</name><value>10', /line 2: <value> is never closed/],
  ['<html></html>', /line 1: Expected Nutch's/],
])('explains %j', async (text, message) => {
  await expect(read('settings', text)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(message),
  });
});

test('an empty file sets nothing; a missing one or a folder is an error', async () => {
  expect(await read('a.yaml', '# Nothing yet\n')).toEqual({ settings: {}, warnings: [] });
  await expect(readSettingsFile(join(scratchFolder(), 'a.yaml'))).rejects.toThrow('There is no settings file at');
  await expect(readSettingsFile(scratchFolder())).rejects.toThrow('is a folder');
});

test.each(Object.entries(SAVED_AS))('reads excluded hosts saved as %s', async (_, save) => {
  const text = '# Banned\n.Example.COM\n\n*.bücher.example.  # why\nhttps://a.example/\ngov\nexample.com\n192.0.2.1\n';
  expect(await readHostsFile(scratchFile('hosts', save(text)))).toEqual([
    'example.com',
    'xn--bcher-kva.example',
    'a.example',
    'gov',
    '192.0.2.1',
  ]);
});

test.each(['a.example/private', 'a.example:81', 'a.example b.example'])(
  'refuses the excluded host %s',
  async (line) => {
    await expect(readHostsFile(scratchFile('hosts', `b.example\n${line}`))).rejects.toThrow(
      /line 2: .* not a host name/,
    );
  },
);
