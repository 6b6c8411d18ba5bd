import { TEXT } from './codes.js';
import type { Tree } from './tree.js';

const ACCENTS: Record<string, string> = {
  '¯': 'bar',
  '‾': 'bar',
  '^': 'hat',
  ˆ: 'hat',
  '~': 'tilde',
  '→': 'vec',
  '˙': 'dot',
};

function childrenOf(tree: Tree, element: number): number[] {
  const children: number[] = [];
  for (let node = element + 1; node < tree.end(element); node = tree.end(node)) {
    if (tree.tag(node) !== TEXT || tree.letters(node)) children.push(node);
  }
  return children;
}

const group = (tex = ''): string => (tex.length === 1 ? tex : `{${tex}}`);

/** Writes presentation MathML as TeX. Symbols stay as they are, since KaTeX, MathJax and readers all know Unicode. */
export function texOfMathml(tree: Tree, node: number): string {
  if (tree.tag(node) === TEXT) {
    // The characters that are removed are invisible operators.
    return tree
      .data(node)
      .trim()
      .replace(/[\u2061-\u2064]/g, '')
      .replace(/[{}%#$&_]/g, '\\$&');
  }
  const name = tree.tagName(node);
  if (name.startsWith('annotation') || name === 'mphantom') return '';
  const parts = childrenOf(tree, node).map((child) => texOfMathml(tree, child));
  const [first = '', second = '', third = ''] = parts;
  switch (name) {
    case 'mi':
      return /^[a-z]{2,}$/i.test(first) ? `\\mathrm{${first}}` : parts.join('');
    case 'mtext':
      return first && `\\text{${parts.join(' ')}}`;
    case 'mfrac':
      return `\\frac{${first}}{${second}}`;
    case 'msqrt':
      return `\\sqrt{${parts.join('')}}`;
    case 'mroot':
      return `\\sqrt[${second}]{${first}}`;
    case 'mover':
      return Object.hasOwn(ACCENTS, second) ? `\\${ACCENTS[second]}{${first}}` : `${group(first)}^${group(second)}`;
    case 'msup':
      return `${group(first)}^${group(second)}`;
    case 'msub':
    case 'munder':
      return `${group(first)}_${group(second)}`;
    case 'msubsup':
    case 'munderover':
      return `${group(first)}_${group(second)}^${group(third)}`;
    case 'mfenced':
      return `${tree.attributeNamed(node, 'open') ?? '('}${parts.join(',')}${tree.attributeNamed(node, 'close') ?? ')'}`;
    case 'mtable':
      return `\\begin{matrix}${parts.join(' \\\\ ')}\\end{matrix}`;
    case 'mtr':
      return parts.join(' & ');
    default:
      return parts.join('');
  }
}
