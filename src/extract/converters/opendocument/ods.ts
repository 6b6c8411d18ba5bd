import type { ExtractSettings, Source } from '../../extraction.js';
import { ConversionError, type ConverterOutput } from '../converter.js';
import { plainText } from '../markup.js';
import { Workbook } from '../workbook.js';
import { childrenOf, find, type XmlElement } from '../xml-tree.js';
import { openPackage, propertiesOf, Styles } from './package.js';
import { TextReader } from './text-reader.js';

const MAX_COLUMNS = 16_384;

/** Equal neighbours are stored once, with their number. */
const repeats = ({ attributes }: XmlElement, of: string): number =>
  Math.max(Number(attributes[`number-${of}-repeated`]) || 1, 1);

export async function readOds(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const archive = await openPackage(source.bytes, 'ODS');
  const styles = new Styles();
  const reader = new TextReader(new Styles());
  const workbook = new Workbook(settings);

  /** A cell holds its value as it is shown. Some libraries write only the value itself. */
  function shownIn(cell: XmlElement): string {
    const paragraphs = reader.flowOf(cell).filter((block) => 'runs' in block);
    for (const { runs } of paragraphs) for (const { href } of runs) workbook.addLink(href);
    const { value, 'date-value': date, 'string-value': text, 'boolean-value': truth } = cell.attributes;
    return paragraphs.length > 0 ? paragraphs.map(plainText).join(' ') : (value ?? date ?? text ?? truth ?? '');
  }

  function cellsOf(row: XmlElement): [number, string][] {
    const cells: [number, string][] = [];
    let column = 0;
    for (const cell of childrenOf(row)) {
      const text = cell.name === 'table-cell' ? shownIn(cell) : '';
      const end = Math.min(column + repeats(cell, 'columns'), MAX_COLUMNS);
      for (; text && column < end; column++) cells.push([column, text]);
      column = end;
    }
    return cells;
  }

  const rest = await archive.xml('content.xml', (element, ancestors) => {
    if (element.name === 'automatic-styles') styles.add(element);
    if (element.name === 'table') workbook.endSheet(element.attributes.name);
    if (element.name !== 'table-row') return false;
    const sheet = ancestors.find(({ name }) => name === 'table');
    const isShown = styles.property(sheet?.attributes['style-name'], 'table', 'display') !== 'false';
    if (isShown) workbook.addRow(cellsOf(element), repeats(element, 'rows'));
    return true;
  });
  if (!find(rest, 'spreadsheet')) throw new ConversionError('corrupt', 'the archive holds no spreadsheet document');
  return workbook.output(source, await propertiesOf(archive), archive.hasPictures);
}
