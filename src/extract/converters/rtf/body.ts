import { type Cell, type Flow, Footnotes, type Format, linkOfField, plainText, type Run } from '../markup.js';
import { findGroup, type Group, groupsIn, textOfGroup, valueIn, type Word } from './groups.js';

/** These groups are not the text, although they are not marked as optional. */
const SKIPPED = new Set(
  `fonttbl colortbl stylesheet info listtable listoverridetable revtbl filetbl pict header headerl headerr headerf footer
  footerl footerr footerf annotation xe tc fldinst sp shprslt nonshppict nonesttables pn`.split(/\s+/),
);
/** These groups are marked as optional, and lead to text. */
const READ = new Set(['footnote', 'shpinst', 'do', 'ud', 'fldrslt']);

/** The formatting in force, which lasts until the end of its group. */
interface State {
  format: Format;
  isHidden?: boolean;
  isDeleted?: boolean;
  paragraph: { style?: number; outline?: number; depth?: number; isListed?: boolean; inTable?: boolean };
}

/** Maps the numbers of the styles that make headings to their levels. */
export function headingStyles(root: Group): Map<number | undefined, number> {
  const levels = new Map<number | undefined, number>();
  for (const style of groupsIn(findGroup(root, 'stylesheet'))) {
    const [, name, digit] = /^(title|heading ([1-9]))[;,]/i.exec(textOfGroup(style).trim()) ?? [];
    const number = valueIn(style, 's');
    const level = name ? Number(digit ?? 1) : (valueIn(style, 'outlinelevel') ?? 9) + 1;
    if (number && level <= 9) levels.set(number, level);
  }
  return levels;
}

/** Turns the groups of the main text, a footnote or a text box into paragraphs and tables. */
export class BodyReader {
  readonly #headings: Map<number | undefined, number>;
  readonly #footnotes: Footnotes;
  readonly #flow: Flow = [];
  #runs: Run[] = [];
  /** The bullet or number of the current paragraph. */
  #marker = '';
  /** The text boxes that are anchored in the current paragraph. */
  #boxes: Flow = [];
  #cell: Flow = [];
  #row: Cell[] = [];
  #table: Cell[][] | undefined;

  constructor(headings: Map<number | undefined, number>, footnotes = new Footnotes()) {
    this.#headings = headings;
    this.#footnotes = footnotes;
  }

  read(group: Group): Flow {
    const last = this.#readItems(group, { format: {}, paragraph: {} });
    this.#endParagraph(last.paragraph);
    if (this.#cell.length > 0) this.#row.push({ flow: this.#cell });
    if (this.#row.length > 0) this.#endRow();
    return this.#flow;
  }

  #readItems(group: Group, outer: State): State {
    const state = { ...outer, format: { ...outer.format }, paragraph: { ...outer.paragraph } };
    for (const item of group.items) {
      if (typeof item !== 'string') 'items' in item ? this.#readGroup(item, state) : this.#readWord(item, state);
      else if (!state.isHidden && !state.isDeleted) this.#runs.push({ ...state.format, text: item });
    }
    return state;
  }

  #readGroup(group: Group, state: State): void {
    const { destination, isOptional } = group;
    if (SKIPPED.has(destination) || (isOptional && !READ.has(destination))) return;
    const apart = (): Flow => new BodyReader(this.#headings, this.#footnotes).read(group);
    if (destination === 'listtext' || destination === 'pntext') this.#marker = textOfGroup(group).trim() || '•';
    else if (destination === 'footnote') this.#runs.push(this.#footnotes.add(apart()));
    else if (destination === 'shptxt' || destination === 'dptxbxtext') this.#boxes = this.#boxes.concat(apart());
    else if (destination === 'upr') this.#readItems(findGroup(group, 'ud') ?? group, state);
    else if (destination !== 'field') this.#readItems(group, state);
    else {
      const href = linkOfField(textOfGroup(findGroup(group, 'fldinst'))) ?? state.format.href;
      this.#readItems(group, { ...state, format: { ...state.format, href } });
    }
  }

  #readWord({ name, value }: Word, state: State): void {
    const { format, paragraph } = state;
    const isOn = value !== 0;
    if (name === 'b') format.bold = isOn;
    else if (name === 'i') format.italic = isOn;
    else if (name === 'super') format.script = 'sup';
    else if (name === 'sub') format.script = 'sub';
    else if (name === 'nosupersub') format.script = undefined;
    else if (name === 'v') state.isHidden = isOn;
    else if (name === 'deleted') state.isDeleted = isOn;
    else if (name === 'plain')
      Object.assign(state, { format: { href: format.href }, isHidden: false, isDeleted: false });
    else if (name === 'pard') state.paragraph = {};
    else if (name === 's') paragraph.style = value;
    else if (name === 'outlinelevel') paragraph.outline = value;
    else if (name === 'ilvl') paragraph.depth = value;
    else if (name === 'ls') paragraph.isListed = isOn;
    else if (name === 'intbl') paragraph.inTable = true;
    else if (name === 'par' || name === 'sect' || name === 'page' || name === 'nestcell') this.#endParagraph(paragraph);
    else if (name === 'row') this.#endRow();
    else if (name === 'cell') {
      this.#endParagraph({ ...paragraph, inTable: true });
      this.#row.push({ flow: this.#cell });
      this.#cell = [];
    }
  }

  #endParagraph({ style, outline = 9, depth = 0, isListed, inTable }: State['paragraph']): void {
    const heading = outline < 9 ? outline + 1 : this.#headings.get(style);
    this.#marker ||= this.#takeTypedMarker();
    const ordered = /^\(?[\p{L}\d.]*(\d|[\p{L}\d][.)])$/u.test(this.#marker);
    if (heading && ordered) this.#runs.unshift({ text: `${this.#marker} ` });
    const item = this.#marker || isListed ? { depth, ordered } : undefined;
    if (!inTable) this.#table = undefined;
    const flow = inTable ? this.#cell : this.#flow;
    flow.push({ runs: this.#runs, heading, item });
    for (const block of this.#boxes) flow.push(block);
    [this.#runs, this.#boxes, this.#marker] = [[], [], ''];
  }

  /** Some programs write a bullet as text before a tab, and mark nothing. A typed number stays text, since it may be cited. */
  #takeTypedMarker(): string {
    const [first] = this.#runs;
    const start = plainText({ runs: this.#runs.slice(0, 4) });
    if (!first || !/^[•–·] *\t/.test(start)) return '';
    first.text = first.text.slice(1);
    return '•';
  }

  /** RTF has only rows, and those that follow each other are a table. */
  #endRow(): void {
    if (!this.#table) {
      this.#table = [];
      this.#flow.push({ table: this.#table });
    }
    this.#table.push(this.#row);
    this.#row = [];
  }
}
