// The kernel writes the text and the Markdown, and calls the functions in this file for rarer elements.

import { decodeHTML } from 'entities/decode';
import { codeOf, languageOf } from './code-block.js';
import { Attribute } from './codes.js';
import { formulaOf, formulasIn, markdownOf } from './formulas.js';
import { codeCellOf } from './line-numbers.js';
import { markOfRaised } from './raised-text.js';
import { gridOf } from './table-grid.js';
import { collapse, type Tree } from './tree.js';

const CALLOUT_KINDS = 'note|tip|hint|warning|caution|danger|important';
const CALLOUT = new RegExp(
  `(?:^|[\\s_-])(?:${CALLOUT_KINDS}|admonition|callout|alert|notice|notecard)(?:$|[\\s_-])`,
  'i',
);
const CALLOUT_LABEL = new RegExp(`^(?:${CALLOUT_KINDS})\\W?$`, 'i');
const PUNCTUATION = /[\p{P}\p{S}\p{Cs}]/u;
const SURELY_PUNCTUATION = /\p{P}/u;

/** The content is the subtrees of `roots`, without the subtrees of the nodes that `dropped` marks. */
export interface ChosenContent {
  roots: number[];
  dropped: Uint8Array;
  /** The settings have said what the content is, so nothing more is taken from it. */
  byUser?: boolean;
}

/** Returns UTF-8 in one transferable buffer. `allowLength` is called before either part grows, and may throw. */
export function render(
  tree: Tree,
  { roots, dropped }: ChosenContent,
  allowLength: (units: number) => void,
): { text: Uint8Array; markdown: Uint8Array } {
  const { kernel } = tree;
  kernel.setHost({
    allowLength,
    codeOf: (element) => kernel.text(codeOf(tree, element, dropped)),
    languageOf: (element) => kernel.text(languageOf(tree, element)),
    firstNumberOf: (list) => firstNumberOf(tree, list),
    sourceOf: (image) => sourceOf(tree, image),
    altOf: (image) => kernel.text(altOf(tree, image)),
    gridOf(table) {
      const grid = gridOf(tree, table, dropped);
      if (!grid) return 0;
      const numbers = [grid.caption ?? 0, grid.columns, grid.rows.length];
      for (const cells of grid.rows) {
        // The last cell in the source is the row's own, whichever it repeats from above.
        numbers.push(tree.parent(cells.reduce((a, b) => Math.max(a, b))), cells.length);
        for (const cell of cells) numbers.push(cell);
      }
      return kernel.list(numbers);
    },
    holdsCode: (table) => codeCellOf(tree, table) !== 0,
    namesCallout: (from, to) => CALLOUT.test(tree.html.slice(from, to)),
    labelsCallout: (heading) => CALLOUT_LABEL.test(tree.line(heading, 8)),
    markOfRaised: (element, before) => markOfRaised(tree, element, String.fromCharCode(before)),
    formulaOf(element, inCell) {
      const formula = formulaOf(tree, element);
      if (!formula) return 0;
      return kernel.list([
        kernel.text(formula.tex),
        kernel.text(markdownOf(formula, inCell !== 0)),
        Number(formula.isDisplayed),
      ]);
    },
    formulasIn(node, inCell) {
      const formulas = formulasIn(tree, node).flatMap((formula) => {
        const written = collapse(decodeHTML(tree.html.slice(formula.from, formula.to)));
        return [kernel.text(written), kernel.text(markdownOf(formula, inCell !== 0)), formula.from, formula.to];
      });
      return kernel.list([...formulas, 0]);
    },
    isPunctuation: (unit, surely) => (surely ? SURELY_PUNCTUATION : PUNCTUATION).test(String.fromCharCode(unit)),
  });
  kernel.calls.startRender(kernel.marks(dropped));
  for (const root of roots) kernel.calls.renderRoot(root);
  const result = kernel.calls.finishRender();
  const textEnd = kernel.number(result);
  const buffer = kernel.copyOut(result + 8, textEnd + kernel.number(result + 4));
  return { text: new Uint8Array(buffer, 0, textEnd), markdown: new Uint8Array(buffer, textEnd) };
}

function firstNumberOf(tree: Tree, list: number): number {
  const start = Number.parseInt(tree.attribute(list, Attribute.start) ?? '1', 10);
  return start >= 0 && start < 1e8 ? start : 1;
}

function sourceOf(tree: Tree, image: number): number {
  const isTracker = /^[01]$/.test(tree.attribute(image, Attribute.width) ?? '');
  // A lazily loaded image has only a placeholder in its src.
  const source = tree.find(image, tree.attribute(image, Attribute.dataSrc) ? Attribute.dataSrc : Attribute.src);
  return source < 0 || isTracker || /^(?:data:|$)/.test(tree.value(source)) ? -1 : source;
}

function altOf(tree: Tree, image: number): string {
  const alt = collapse(tree.attribute(image, Attribute.alt) ?? '');
  return alt.replace(/[\\*_[\]<`~&|]/g, '\\$&');
}
