import { expect } from 'vitest';
import { driveCollection } from '../support/driven-collection.js';
import { answer } from '../support/local-crawl.js';
import { framed, prose, range } from '../support/prose.js';
import { respond, startSite } from '../support/site.js';

export const code = (n) => `ref${n}z`;
/** Real page `n`, which alone holds `code(n)`. */
export const article = (n, more = '') =>
  framed(`Article ${n}`, `<p>Filed as ${code(n)}.</p><p>${prose(n, 80)}</p><p>${prose(-n - 1, 80)}</p>${more}`);
export const numberIn = (text, pattern) => Number(pattern.exec(text ?? '')?.[1] ?? Number.NaN);

/** Crawls a site that one function answers. It is given the URL and the request, and returns a route, or nothing for a 404. */
export async function crawlGenerated(generate, settings = {}, database = undefined) {
  const site = await startSite({
    '*': (request, response) =>
      answer(generate(new URL(request.url, 'http://site'), request) || respond(404), request, response),
  });
  // With few pages awaiting a commit, the number of requests depends little on the speed of the machine.
  const pace = { perHost: 8, outputQueue: 60, timeLimit: '90s' };
  const driven = await driveCollection({ seeds: [site.url()], ...pace, ...settings }, database);
  expect((await driven.crawl()).end).toBe('finished');
  const indexed = async () => site.paths(await driven.documents());
  /** Each of the real pages has exactly one document. Returns their paths, and how many other documents there are. */
  async function realPages(count) {
    const documents = await driven.documents();
    const holders = range(count).map((n) => documents.filter(({ text }) => text.includes(code(n))));
    expect(holders.map(({ length }) => length)).toEqual(range(count).map(() => 1));
    return { paths: holders.flatMap((found) => site.paths(found)), others: documents.length - count };
  }
  return { site, driven, indexed, realPages };
}
