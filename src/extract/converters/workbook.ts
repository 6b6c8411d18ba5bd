import type { ExtractSettings, Source } from '../extraction.js';
import { type Block, contentOf, textBlock } from './blocks.js';
import {
  ConversionError,
  type ConverterOutput,
  maxDocumentBytes,
  plainTextOutput,
  tooLong,
  writtenUrls,
} from './converter.js';
import { isOuterLink } from './markup.js';
import { type RawProperties, savedProperties } from './properties.js';
import { literalMarkdown } from './text.js';

/** The cells of a row that are not empty, and the column of each. */
interface Row {
  cells: string[];
  columns: number[];
}

const MAX_COLUMNS = 100;
/** Programs give sheets these names, which say nothing about the file. */
const DEFAULT_NAME = /^(sheet|tabelle|feuille|feuil|hoja|foglio|blad|planilha|arkusz|лист) ?\d+$/i;

/** Writes rows as a table of the columns that are in use. If there are too many, each row is a paragraph. */
function tableBlock(rows: Row[], anchor: string): Block {
  const used = new Set<number>();
  for (const { columns } of rows) for (const column of columns) used.add(column);
  if (used.size < 2 || used.size > MAX_COLUMNS || rows.length < 2) {
    const lines = rows.map(({ cells }) => cells.join('\t'));
    return { text: lines.join('\n'), markdown: literalMarkdown(lines.join('\n\n')), level: 0, anchor };
  }
  const places = new Map([...used].sort((a, b) => a - b).map((column, place) => [column, place]));
  const text: string[] = [];
  const markdown: string[] = [];
  for (const { cells, columns } of rows) {
    const full: string[] = Array(used.size).fill('');
    for (const [at, cell] of cells.entries()) full[places.get(columns[at] ?? 0) ?? 0] = cell;
    text.push(full.join('\t').trimEnd());
    // The letter in front keeps a cell's first character from being escaped as the start of a line.
    markdown.push(`| ${full.map((cell) => literalMarkdown(`a ${cell}`).slice(2)).join(' | ')} |`);
  }
  markdown.splice(1, 0, `|${' --- |'.repeat(used.size)}`);
  return { text: text.join('\n'), markdown: markdown.join('\n'), level: 0, anchor };
}

/**
 * Gathers a spreadsheet's cells, and makes each sheet a section. It writes the text itself, because a large sheet
 * would take many times as much memory as HTML.
 */
export class Workbook {
  readonly #settings: ExtractSettings;
  readonly #blocks: Block[] = [];
  readonly #links: string[] = [];
  #rows: Row[] = [];
  #size = 0;

  constructor(settings: ExtractSettings) {
    this.#settings = settings;
  }

  /** Adds a row to the current sheet, `times` times over. */
  addRow(given: [column: number, text: string][], times = 1): void {
    const row: Row = { cells: [], columns: [] };
    for (const [column, written] of given) {
      const text = written.replace(/[\s\p{Cc}]+/gu, ' ').trim();
      if (!text) continue;
      row.cells.push(text);
      row.columns.push(column);
      this.#size += 2 * (text.length + 1) * times;
    }
    if (this.#size > maxDocumentBytes(this.#settings)) throw tooLong(this.#settings);
    for (let added = 0; added < times && row.cells.length > 0; added++) this.#rows.push(row);
  }

  addLink(href: string | undefined): void {
    if (href && isOuterLink(href)) this.#links.push(href);
  }

  endSheet(name = ''): void {
    const rows = this.#rows;
    this.#rows = [];
    if (rows.length === 0) return;
    const anchor = `sheet=${name}`;
    const heading = name.replace(/[\s\p{Cc}]+/gu, ' ').trim();
    if (heading) this.#blocks.push(textBlock(heading, 2, anchor));
    // Lone cells above a table are its title and remarks, and must not become its header.
    const header = rows.findIndex(({ cells }) => cells.length > 1);
    if (header > 0)
      this.#blocks.push(
        tableBlock(
          rows.splice(0, header).map((row) => ({ ...row, columns: [0] })),
          anchor,
        ),
      );
    this.#blocks.push(tableBlock(rows, anchor));
  }

  output(source: Source, properties: RawProperties, hasPictures: boolean): ConverterOutput {
    const [first, second] = this.#blocks;
    if (!first && hasPictures) throw new ConversionError('scanned', 'the document has pictures but no text');
    const saved = savedProperties(properties);
    const content = contentOf(this.#blocks);
    const firstRow = second?.text.slice(0, 200).split('\n', 1)[0]?.replace(/\t+/g, ' ').trim().toWellFormed();
    const title = saved.title || (DEFAULT_NAME.test(first?.text ?? '') ? firstRow : '');
    const links = [...this.#links, ...writtenUrls(content.text)];
    return plainTextOutput(source, this.#settings, { ...saved, ...content, title }, links);
  }
}
