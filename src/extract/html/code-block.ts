import { Attribute, BLOCK, Tag, TEXT } from './codes.js';
import type { Tree } from './tree.js';
import { traitsOf } from './vocabulary.js';

const LANGUAGE = /(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s?|sourceCode )([\w+#-]{1,30})/;
const NO_LANGUAGE = /^(?:default|none|plain|plaintext|text)$/;

/** Returns a preformatted element's text with its white space. Highlighters often give each line a block or a `<br>`. */
export function codeOf(tree: Tree, element: number, dropped: Uint8Array): string {
  const parts: string[] = [];
  let lineIsOpen = false;
  let blockEnd = -1;
  for (let node = element + 1, end = tree.end(element); node < end; node++) {
    const tag = tree.tag(node);
    const isBlock = traitsOf(tag) & BLOCK;
    const part = tag === TEXT ? tree.data(node) : tag === Tag.br ? '\n' : '';
    if (lineIsOpen && (isBlock || node === blockEnd) && !part.startsWith('\n')) {
      parts.push('\n');
      lineIsOpen = false;
    }
    if (dropped[node]) node = tree.end(node) - 1;
    else if (isBlock) blockEnd = tree.end(node);
    else if (part) {
      parts.push(part);
      lineIsOpen = !part.endsWith('\n');
    }
  }
  const code = parts.join('').replace(/\r\n?/g, '\n').replaceAll('\0', '').trimEnd();
  return code.slice(code.lastIndexOf('\n', code.search(/\S/)) + 1);
}

/** Highlighters name the language on the element, on the code element in it, or on a wrapper. */
export function languageOf(tree: Tree, element: number): string {
  const parent = tree.parent(element);
  for (const node of [element + 1, element, parent, tree.parent(parent)]) {
    // Only a block near the start of a wrapper reads its class, so that many blocks do not repeat the work.
    if (node >= tree.end(element) || tree.tag(node) === TEXT || element - node > 12) continue;
    const declared = tree.attribute(node, Attribute.dataLanguage) ?? tree.attribute(node, Attribute.dataLang);
    const language = LANGUAGE.exec(declared ? `lang-${declared}` : (tree.attribute(node, Attribute.class_) ?? ''))?.[1];
    if (language) return NO_LANGUAGE.test(language) ? '' : language;
  }
  return '';
}
