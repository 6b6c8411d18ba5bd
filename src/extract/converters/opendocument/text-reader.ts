import { type Cell, type Flow, Footnotes, type Format, type Paragraph, type Run } from '../markup.js';
import { childOf, childrenOf, findAll, type XmlElement } from '../xml-tree.js';
import { linkOf, type Styles } from './package.js';

/** Comments, deleted text, readings, pictures' data and generated lists are not the document's text. */
const SKIPPED = new Set(
  `annotation tracked-changes ruby-text binary-data desc number forms script table-of-content alphabetical-index
  hidden-text notes`.split(/\s+/),
);
/** These shapes are anchored within a paragraph, and hold paragraphs of their own. */
const SHAPES = new Set(['frame', 'custom-shape', 'g', 'rect', 'ellipse', 'caption']);
const SPACES = new Map(Object.entries({ s: ' ', tab: ' ', 'line-break': '\n' }));
const MAX_REPEATS = 100;

interface List {
  style: string | undefined;
  depth: number;
}

/** Reads OpenDocument's paragraphs, lists and tables, which are the same in a document, a slide and a cell. */
export class TextReader {
  readonly footnotes = new Footnotes();
  readonly #styles: Styles;

  constructor(styles: Styles) {
    this.#styles = styles;
  }

  flowOf(parent: XmlElement | undefined, list?: List): Flow {
    return childrenOf(parent).flatMap((element): Flow => {
      const { name, attributes } = element;
      if (SKIPPED.has(name) || attributes.display === 'none') return [];
      if (name === 'p' || name === 'h') return this.#paragraph(element, list);
      if (name === 'table') return [{ table: this.#table(element) }];
      if (name === 'list-header') return this.flowOf(element);
      if (name !== 'list') return this.flowOf(element, list);
      return this.flowOf(element, { style: attributes['style-name'] ?? list?.style, depth: list ? list.depth + 1 : 0 });
    });
  }

  #paragraph(element: XmlElement, list: List | undefined): Flow {
    const style = element.attributes['style-name'];
    const isTitle = style === 'Title' || this.#styles.lineage(style)[1]?.attributes.name === 'Title';
    const level = element.name === 'h' ? Number(element.attributes['outline-level']) || 1 : 0;
    const shapes: Flow[] = [];
    const paragraph: Paragraph = {
      runs: this.#runs(element, {}, shapes),
      heading: level || (isTitle && style !== 'Subtitle' ? 1 : 0),
      item: list && { depth: list.depth, ordered: this.#styles.isNumbered(list.style, list.depth) },
    };
    return [paragraph, ...shapes.flat()];
  }

  #runs(element: XmlElement, outer: Format, shapes: Flow[]): Run[] {
    const property = (name: string) => this.#styles.property(element.attributes['style-name'], 'text', name);
    if (property('display') === 'none') return [];
    const [weight, slant, position] = ['font-weight', 'font-style', 'text-position'].map(property);
    const format = { ...outer };
    if (weight) format.bold = weight === 'bold' || Number(weight) >= 600;
    if (slant) format.italic = slant !== 'normal';
    if (position) format.script = /^(sub|-)/.test(position) ? 'sub' : position.startsWith('0') ? undefined : 'sup';
    if (element.name === 'a') format.href = linkOf(element);
    return element.children.flatMap((node): Run | Run[] => {
      if (typeof node === 'string') return { ...format, text: node.replace(/[\r\n]/g, ' ') };
      const space = SPACES.get(node.name);
      if (space) return { ...format, text: space };
      if (node.name === 'note') return this.footnotes.add(this.flowOf(childOf(node, 'note-body')));
      if (SHAPES.has(node.name)) shapes.push(this.flowOf(node));
      return SHAPES.has(node.name) || SKIPPED.has(node.name) ? [] : this.#runs(node, format, shapes);
    });
  }

  #table(table: XmlElement): Cell[][] {
    return [...findAll(table, 'table-row')].map((row) =>
      childrenOf(row, 'table-cell').flatMap((element) => {
        const count = (name: string): number => Number(element.attributes[`number-${name}`]) || 1;
        const cell = { flow: this.flowOf(element), columns: count('columns-spanned'), rows: count('rows-spanned') };
        return Array.from({ length: Math.min(count('columns-repeated'), MAX_REPEATS) }, () => cell);
      }),
    );
  }
}
