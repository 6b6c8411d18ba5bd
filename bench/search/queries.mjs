import { randomNumbers } from '../test-web.mjs';

/** Gives a maker of queries for each kind. Words are taken from the running text, so common words are asked for most. */
export function queryMakers({ paragraphs, headings }, seed) {
  const random = randomNumbers(seed);
  const any = (list) => list[Math.floor(random() * list.length)];
  const matching = (pattern) => {
    for (;;) {
      const found = any([...any(paragraphs).matchAll(pattern)])?.[1];
      if (found) return found;
    }
  };
  const run = (words) => matching(new RegExp(`\\b(?=([a-z]+(?: [a-z]+){${words - 1}})\\b)`, 'g'));
  const q = (make) => () => ({ q: make() });
  return {
    'one word': q(() => run(1)),
    'two or three words': q(() => run(any([2, 3]))),
    'a heading': q(() => any(headings)),
    'a phrase': q(() => `"${run(any([2, 2, 3]))}"`),
    'a two-letter prefix': q(() => matching(/\b([a-z]{2})[a-z]/g) + any(['', '*'])),
    'an identifier': q(() => matching(/\b([a-z]+(?:[_.][a-z]+)+|[A-Za-z][a-z]+[A-Z]\w+)\b/g)),
    'a typo': q(() => matching(/\b([a-z]{7,})\b/g).replace(/^(...)(.)(.)/, '$1$3$2')),
    'a question': q(() => `how do I ${run(4)}`),
    'an exclusion': q(() => `${run(1)} -${matching(/\b([a-z]{4,})\b/g)}`),
    'a filter, by date': () => ({ q: run(1), filter: `folder=/part-${Math.floor(random() * 20)}/`, sort: 'date' }),
  };
}
