import { expect, test } from 'vitest';
import { LinkNumberer, LinkTable } from './link-table.js';

test('links arrive as they were sent, each URL in full only once, also across a fresh start', () => {
  const [numberer, table] = [new LinkNumberer(), new LinkTable()];
  const home = 'http://a.test/';
  let freshStarts = 0;
  for (let page = 0; page < 300; page++) {
    const links = [home, ...Array.from({ length: 20 }, (_, i) => `${home}${page}/${i}/${'x'.repeat(1500)}`)];
    const sent = numberer.number(links);
    expect(sent.added.includes(home)).toBe(page === 0 || sent.afresh);
    expect(table.read(sent)).toEqual(links);
    if (sent.afresh) freshStarts++;
  }
  expect(freshStarts).toBe(2);
});
