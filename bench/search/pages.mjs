// Makes any number of different pages of real text, from the paragraphs and headings of crawled manuals.
import { createServer } from 'node:http';
import { openCollection } from '../../dist/index.js';
import { randomNumbers } from '../test-web.mjs';

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** Reads the manuals that `bench/relevance.mjs` has crawled into a folder. */
export async function readManuals(data, names = ['postgresql', 'python', 'django', 'jdk']) {
  const [paragraphs, headings] = [new Set(), new Set()];
  for (const name of names) {
    const collection = await openCollection({ data, collection: name });
    for await (const { document } of collection.changes()) {
      for (const paragraph of document?.text.split('\n\n') ?? [])
        if (paragraph.length > 80 && paragraph.length < 1500) paragraphs.add(paragraph);
      for (const [, heading] of document?.markdown.matchAll(/^#+ ([\w .]{3,60})$/gm) ?? []) headings.add(heading);
    }
    await collection.close();
  }
  return { paragraphs: [...paragraphs].sort(), headings: [...headings].sort() };
}

export const pathOf = (n) => (n ? `/part-${n % 20}/${n % 400}/${n}.html` : '/');

/** Page n has about 5 kB of text in five sections, and links to five other pages. */
function pageOf({ paragraphs, headings }, n) {
  const random = randomNumbers(n + 1);
  const any = (list) => escaped(list[Math.floor(random() * list.length)]);
  const titleOf = (page) => headings[Math.floor(randomNumbers(-page - 1)() * headings.length)];
  const link = (to) => `<a href="${pathOf(to)}">${titleOf(to)}</a>`;
  const sections = Array.from({ length: 5 }, (_, at) => {
    const text = Array.from({ length: 4 }, () => `<p>${any(paragraphs)}</p>`).join('');
    return `<h2 id="s${at}">${any(headings)}</h2>${text}<p>See also ${link(Math.floor(random() * (n + 1)))}.</p>`;
  });

  return `<!doctype html><html lang="en"><title>${titleOf(n)}</title>
<meta property="article:published_time" content="${new Date(1.4e12 + random() * 3e11).toISOString()}">
<main><h1>${titleOf(n)}</h1>${sections.join('')}</main></html>`;
}

export const pageServer = (text) =>
  createServer((request, response) => {
    const n = Number(/(\d+)\.html$/.exec(request.url)?.[1] ?? 0);
    if (request.url !== pathOf(n)) response.writeHead(404).end();
    else response.writeHead(200, { 'content-type': 'text/html' }).end(pageOf(text, n));
  });
