// Measures the HTML reader. Build first. Times are CPU time, so other work on the machine disturbs them little.
//   node bench/extraction.mjs compare FOLDER           speed beside Readability, on .html and .html.gz files
//   node bench/extraction.mjs speed FOLDER             the reader alone, once over a whole site
//   node bench/extraction.mjs kept FOLDER CONTENT [NAVIGATION]
// `kept` reports how much of a site's content area reaches the text, and how much else does. CONTENT is a CSS selector
// for that area and NAVIGATION one for parts of it that are not content:
//   kept /usr/share/doc/python3/html '[role=main]'
//   kept /usr/share/doc/postgresql-doc-15/html body '.navheader, .navfooter'

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import { readHtml } from '../dist/extract/html/read-html.js';
import { settingsSchema } from '../dist/settings/schema.js';

const settings = settingsSchema.parse({});
const INLINE = /^(?:a|abbr|acronym|b|big|cite|code|dfn|em|font|i|kbd|q|s|samp|small|span|strong|sub|sup|tt|u|var|wbr)$/;

function* pagesIn(folder) {
  for (const name of readdirSync(folder, { recursive: true }).sort()) {
    if (!/\.html(\.gz)?$/.test(name)) continue;
    const file = readFileSync(join(folder, name));
    yield {
      url: `https://example.com/${name}`,
      contentType: 'text/html',
      bytes: name.endsWith('.gz') ? gunzipSync(file) : file,
    };
  }
}

function cpuMs(pages, read) {
  const before = process.cpuUsage();
  for (const page of pages) read(page);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const seine = (page) => readHtml(page, settings);
const documentOf = (page) => parseHTML(page.bytes.toString()).document;

function compare(folder) {
  const pages = [...pagesIn(folder)];
  const perPage = (read) => Math.min(...[1, 2, 3].map(() => cpuMs(pages, read))) / pages.length;
  const ours = perPage(seine);
  const theirs = perPage((page) => new Readability(documentOf(page)).parse());
  console.log(`${pages.length} pages, best of three passes`);
  console.log(`Seine, with links, metadata and Markdown: ${ours.toFixed(2)} ms a page`);
  console.log(`Readability on linkedom: ${theirs.toFixed(2)} ms a page, ${(theirs / ours).toFixed(1)} times as long`);
}

function speed(folder) {
  const pages = [...pagesIn(folder)];
  const megabytes = pages.reduce((sum, page) => sum + page.bytes.length, 0) / 1e6;
  const seconds = cpuMs(pages, seine) / 1000;
  console.log(`${pages.length} pages, ${megabytes.toFixed(0)} MB: ${seconds.toFixed(2)} CPU seconds`);
}

function textOf(node) {
  if (node.nodeType === 3) return node.data;
  if (node.nodeType !== 1 || /^(?:script|style|noscript|svg)$/i.test(node.localName)) return '';
  const text = node.childNodes.map(textOf).join('');
  return INLINE.test(node.localName) ? text : ` ${text} `;
}

const wordsOf = (text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];

function kept(folder, content, navigation) {
  const total = { pages: 0, wanted: 0, got: 0, common: 0 };
  for (const page of pagesIn(folder)) {
    const area = documentOf(page).querySelector(content);
    if (!area) continue;
    if (navigation) for (const element of area.querySelectorAll(navigation)) element.remove();
    const wanted = wordsOf(textOf(area));
    const got = wordsOf(Buffer.from(seine(page).content.text).toString());
    const left = new Map();
    for (const word of wanted) left.set(word, (left.get(word) ?? 0) + 1);
    const common = got.filter((word) => left.get(word) > 0 && left.set(word, left.get(word) - 1)).length;
    if (common < wanted.length * 0.9 || common < got.length * 0.9) {
      console.log(`${page.url}: ${common} of ${wanted.length} words kept, ${got.length - common} others`);
    }
    total.pages++;
    total.wanted += wanted.length;
    total.got += got.length;
    total.common += common;
  }
  const percent = (share) => `${(share * 100).toFixed(2)}%`;
  console.log(`${total.pages} pages: ${percent(total.common / total.wanted)} of the content area's words are kept`);
  console.log(`${percent(1 - total.common / total.got)} of the extracted words come from elsewhere`);
}

const [name, folder, ...rest] = process.argv.slice(2);
const measure = { compare, speed, kept }[name];
if (measure && folder && (measure !== kept || rest.length)) measure(folder, ...rest);
else {
  console.error('usage: node bench/extraction.mjs compare FOLDER | speed FOLDER | kept FOLDER CONTENT [NAVIGATION]');
  process.exitCode = 2;
}
