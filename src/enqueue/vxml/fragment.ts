import { escapeAttribute, escapeText } from 'entities';
import { Parser } from 'htmlparser2';

/** The parser's time grows with the square of the depth. */
const MAX_DEPTH = 1000;
const NOT_SHOWN = ['script', 'style', 'template', 'iframe', 'noembed', 'noframes'];
const BREAKS_WORDS = /^(?:p|br|div|li|td|th|h\d|pre|dt|dd|blockquote)$/;

export class TooDeep extends Error {}

export const startTag = (name: string, attributes: Record<string, string>): string =>
  `<${[name, ...Object.entries(attributes).map(([key, value]) => `${key}="${escapeAttribute(value)}"`)].join(' ')}>`;

/** HTML reads `</br>` as a second line break. */
export const endTag = (name: string): string => (name === 'br' ? '' : `</${name}>`);

/**
 * Reads a piece of HTML, which a connector may have cut anywhere. Returns it with every element closed, so that it
 * cannot change what follows it, and as one line of text.
 */
export function readFragment(source: string): { html: string; text: string } {
  let [html, text, depth, hidden] = ['', '', 0, 0];
  const addTag = (name: string, tag: (name: string) => string): void => {
    if (hidden) return;
    // Nothing ends a `plaintext`, and an `xmp` would show its text escaped.
    html += tag(name === 'plaintext' || name === 'xmp' ? 'pre' : name);
    if (BREAKS_WORDS.test(name)) text += ' ';
  };
  new Parser({
    onopentag(name, attributes) {
      if (++depth > MAX_DEPTH) throw new TooDeep('a content nests its HTML more than 1,000 elements deep');
      if (NOT_SHOWN.includes(name)) hidden++;
      addTag(name, (shown) => startTag(shown, attributes));
    },
    ontext(data) {
      if (hidden) return;
      html += escapeText(data);
      text += data;
    },
    onclosetag(name) {
      depth--;
      addTag(name, endTag);
      if (NOT_SHOWN.includes(name)) hidden--;
    },
  }).end(source);
  return { html, text: text.replace(/\s+/g, ' ').trim() };
}
