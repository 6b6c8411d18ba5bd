// Writes the judged terms of each manual: a fixed random sample of its index.
// usage: node bench/relevance/sample-indexes.mjs
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomNumbers } from '../test-web.mjs';
import { MANUALS } from './manuals.mjs';

const TERMS = 250;

for (const [name, { root, entries, debian }] of Object.entries(MANUALS)) {
  const places = new Map();
  for (const [term, place] of entries(root))
    if (/^\w.{1,38}\w$/.test(term)) places.set(term, new Set(places.get(term)).add(place));
  const random = randomNumbers(7);
  const lines = [...places]
    .filter(([, { size }]) => size <= 3)
    .map(([term, own]) => [random(), [term, ...own].join('\t')])
    .sort(([a], [b]) => a - b)
    .slice(0, TERMS)
    .map(([, line]) => line);
  const credit = `# Terms and places from the index of the manual in Debian's ${debian}, by that manual's authors.`;
  writeFileSync(join(import.meta.dirname, 'judged', `${name}.tsv`), [credit, ...lines.sort(), ''].join('\n'));
}
