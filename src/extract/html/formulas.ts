// Formulas become TeX between dollar signs, as GitHub and Pandoc read them, however the page has written them.

import { decodeHTML } from 'entities/decode';
import { Attribute, Tag, TEXT } from './codes.js';
import { texOfMathml } from './mathml.js';
import { collapse, type Tree } from './tree.js';

const TEX_SCRIPT = /^math\/tex/i;
const TEX_IMAGE = /(?:^|[\s_-])(?:math|latex|tex|equation|formula)(?:$|[\s_-])/i;
/** Services that draw a formula take it in the picture's URL. */
const TEX_SERVICE = /\b(?:latex|mathtex|mimetex|tex|math|equation)\b[^?]*\?|\/(?:equation_images|math\/render)\//i;
const DRAWING = /\b(?:MathJax|katex-html|mwe-math-fallback)/;
const DELIMITED = /^(?:\$\$?|\\[([])(.*?)(?:\$\$?|\\[)\]])$/s;
/** No formula reaches past another opening mark, so that a text full of them is read in linear time. */
const RAW_TEX =
  /\$\$([^$]+)\$\$|\\\[((?:[^\\]|\\[^[\]]){1,4000})\\\]|(\\begin\{([a-z]{1,20}\*?)\}(?:(?!\\begin\{\4).){1,4000}?\\end\{\4\})|\\\(((?:[^\\]|\\[^()]){1,4000})\\\)|(?<![\w$\\])\$(?!\s)([^$]+)(?<!\s)\$(?![\w${(])/gs;
/** Single dollar signs are more often prices or variables, so what lies between them must look like TeX. */
const LIKE_TEX = /\\[a-z]{2}|[_^]\{|\b[a-z][_^]\w\b/i;

export interface Formula {
  tex: string;
  isDisplayed: boolean;
}

export function isTexScript(tree: Tree, node: number): boolean {
  return tree.tag(node) === Tag.script && TEX_SCRIPT.test(tree.attribute(node, Attribute.type) ?? '');
}

function texOfMath(tree: Tree, math: number): string {
  for (let node = math + 1, end = tree.end(math); node < end && tree.tag(node) !== Tag.math; node++) {
    if (
      tree.tag(node) !== Tag.annotation ||
      !/tex/i.test(tree.attributeNamed(node, 'encoding')?.replace('text', '') ?? '')
    )
      continue;
    return tree.line(node);
  }
  return tree.attributeNamed(math, 'alttext') || texOfMathml(tree, math);
}

function showsFormula(tree: Tree, image: number): boolean {
  if (TEX_IMAGE.test(tree.brief(image, Attribute.class_))) return true;
  return /[\\^_=]/.test(tree.brief(image, Attribute.alt)) && TEX_SERVICE.test(tree.brief(image, Attribute.src));
}

/** Reads a `math` element, a script of TeX, or a picture of a formula that has the TeX as its alternative text. */
export function formulaOf(tree: Tree, node: number): Formula | undefined {
  let tex = '';
  let isDisplayed = false;
  if (tree.tag(node) === Tag.math) {
    tex = texOfMath(tree, node);
    isDisplayed = tree.attributeNamed(node, 'display') === 'block';
  } else if (isTexScript(tree, node)) {
    tex = tree.end(node) > node + 1 ? tree.data(node + 1).replace(/%?\s?<!\[CDATA\[|%?\]\]>/g, '') : '';
    isDisplayed = /display/.test(tree.attribute(node, Attribute.type) ?? '');
  } else if (tree.tag(node) === Tag.img && showsFormula(tree, node)) {
    tex = tree.attribute(node, Attribute.alt) ?? '';
  }
  tex = collapse(tex)
    .replace(DELIMITED, '$1')
    .replace(/^\{\\(?:display|text)style (.*)\}$/, '$1')
    .trim();
  return tex ? { tex, isDisplayed } : undefined;
}

/** Finds the TeX that a text node leaves for a script to draw. `from` and `to` are places in the source. */
export function formulasIn(tree: Tree, node: number): (Formula & { from: number; to: number })[] {
  const start = tree.from(node);
  return [...tree.html.slice(start, tree.to(node)).matchAll(RAW_TEX)].flatMap((match) => {
    const [whole, dollars, brackets, environment, , parentheses, dollar] = match;
    const displayed = dollars ?? brackets ?? environment;
    const tex = collapse(decodeHTML(displayed ?? parentheses ?? dollar ?? ''));
    if (!tex || (dollar && !LIKE_TEX.test(dollar))) return [];
    const from = start + match.index;
    return { tex, isDisplayed: displayed !== undefined, from, to: from + whole.length };
  });
}

/** TeX ignores spaces, so one is put wherever a reader of Markdown that knows no formulas would see HTML or a link. */
export function markdownOf({ tex, isDisplayed }: Formula, inCell: boolean): string {
  const safe = tex.replace(/<(?! )|\](?=[([])/g, '$& ').replaceAll('`', "'");
  const fitted = inCell ? safe.replaceAll('\\|', '\\Vert ').replaceAll('|', '\\vert ') : safe;
  const mark = isDisplayed ? '$$' : '$';
  return mark + fitted.trim() + mark;
}

/** Typesetters put a drawing of the formula beside its source, or beside a wrapper of that. */
export function drawingsOf(tree: Tree, source: number): number[] {
  const drawings: number[] = [];
  const isDrawing = (node: number) =>
    tree.tag(node) !== TEXT && (DRAWING.test(tree.brief(node, Attribute.class_)) || tree.tagName(node) === 'mjx-math');
  if (tree.tag(source) === Tag.script) {
    for (let node = tree.previous(source); node && drawings.length < 2 && isDrawing(node); node = tree.previous(node)) {
      drawings.push(node);
    }
    return drawings;
  }
  const wrapper = tree.parent(source);
  if (tree.previous(source) || tree.next(source)) return drawings;
  return [tree.previous(wrapper), tree.next(wrapper)].filter(
    (node) => node && isDrawing(node) && tree.end(node) - node < 20_000 && !holdsMath(tree, node),
  );
}

function holdsMath(tree: Tree, element: number): boolean {
  for (let node = element; node < tree.end(element); node++) if (tree.tag(node) === Tag.math) return true;
  return false;
}
