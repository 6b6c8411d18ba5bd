const SYLLABLES = 'ba de fi go ku la me ni po ru sa te vi wo zu ran tel mon sik dor'.split(' ');

/** A sentence of made-up words. The same seed gives the same sentence, and two seeds share few words. */
export function prose(seed: number, words = 60) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const syllable = () => {
    state = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x297a2d39;
    return SYLLABLES[(state >>> 8) % SYLLABLES.length];
  };
  return `${Array.from({ length: words }, () => syllable() + syllable() + syllable()).join(' ')}.`;
}

/** A page with a site's frame around its main content. */
export const framed = (title: string, main: string, head = '') =>
  `<!doctype html><html><head><title>${title}</title>${head}</head><body><nav><a href="/">Start</a></nav>` +
  `<main><h1>${title}</h1>${main}</main><footer>The lock keepers</footer></body></html>`;

export const anchor = (href: string, label: string | number) =>
  `<a href="${href.replaceAll('&', '&amp;')}">${label}</a> `;

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, i) => from + i);
