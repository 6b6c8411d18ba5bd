import { expect } from 'vitest';
import { readHtml } from '../../../src/extract/html/read-html.js';
import { unpack } from '../../../src/model/packed-content.js';
import { settingsSchema } from '../../../src/settings/schema.js';
import { searchIn } from '../../support/stores.js';
import { at, facts, push, type Start } from '../stand-in.js';

/** A page is its text, a title and a text, or an object with `html` or `text` and any other fields of a document. */
export function pushOf(name: string, page) {
  const url = at(URL.canParse(name) ? name : `/${name}`);
  if (typeof page === 'string') return push(url, page);
  if (Array.isArray(page)) return push(url, page[1], { title: page[0] });
  const { html, text = '', ...fields } = page;
  const source = { url, contentType: 'text/html', bytes: Buffer.from(html ?? '') };
  const read = html && unpack(readHtml(source, settingsSchema.parse({ content: 'page' })).content);
  return { ...push(url, []), pages: [facts(html ?? text, { ...read, ...fields })] };
}

const nameOf = (url: string) => url.replace(at('/'), '');
export const marked = (text: string, highlights: number[][]) => highlights.map((range) => text.slice(...range));

export async function indexed(start: Start, pages: Record<string, unknown>, settings = {}) {
  const crawler = await start(settings, []);
  await crawler.enqueue(...Object.entries(pages).map(([name, page]) => pushOf(name, page)));
  const search = (query: string, options = {}) => searchIn(crawler.store, query, options);
  const ranked = async (query: string, options = {}) =>
    (await search(query, options)).hits.map(({ url }) => nameOf(url));
  const found = async (query: string, options = {}) => (await ranked(query, options)).sort().join(' ');
  const expectEach = (answer) => async (cases: Record<string, string>) => {
    const answers = await Promise.all(Object.keys(cases).map(async (query) => [query, await answer(query)]));
    expect(Object.fromEntries(answers)).toEqual(cases);
  };
  return {
    crawler,
    search,
    ranked,
    found,
    /** Both take the names of the hits for each query: in alphabetical order, or best first. */
    expectFound: expectEach(found),
    expectRanked: expectEach(async (query) => (await ranked(query)).join(' ')),
  };
}
