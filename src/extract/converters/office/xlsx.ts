import type { ExtractSettings, Source } from '../../extraction.js';
import type { ConverterOutput } from '../converter.js';
import { Workbook } from '../workbook.js';
import { childOf, childrenOf, find, textIn, type XmlElement } from '../xml-tree.js';
import { numberFormatter } from './number-formats.js';
import { coreProperties, isTrue, linkOf, openPackage, partOfType, relationshipsOf } from './package.js';

/** Characters that XML cannot hold are written as `_x000D_`. */
const unescaped = (text: string): string =>
  text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

/** Reads a string's runs, without the readings that Japanese text carries along. */
const stringOf = (item: XmlElement | undefined): string =>
  unescaped(
    childrenOf(item)
      .map((part) => textIn(part.name === 't' ? part : part.name === 'r' ? childOf(part, 't') : undefined))
      .join(''),
  );

/** Returns the number of the column in a reference such as `AB7`, from 1, or 0 if there is none. */
const columnOf = (reference = ''): number =>
  [...(/^[A-Z]{1,3}/.exec(reference)?.[0] ?? '')].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);

export async function readXlsx(source: Source, settings: ExtractSettings): Promise<ConverterOutput> {
  const { archive, main } = await openPackage(source.bytes, 'XLSX');
  const parts = await relationshipsOf(archive, main);
  const book = await archive.xml(main);
  const styles = await archive.optionalXml(partOfType(parts, 'styles'));
  const formatNumber = numberFormatter(styles, isTrue(find(book, 'workbookPr')?.attributes.date1904));
  const strings: string[] = [];
  const stringsPath = partOfType(parts, 'sharedStrings');
  await archive.optionalXml(stringsPath, (element) => element.name === 'si' && strings.push(stringOf(element)) > 0);

  /** A formula's cell holds its last result. */
  function shownIn(cell: XmlElement): string {
    const { t: type = 'n', s: style = 0 } = cell.attributes;
    if (type === 'inlineStr') return stringOf(childOf(cell, 'is'));
    const value = textIn(childOf(cell, 'v'));
    if (!value) return '';
    if (type === 's') return strings[Number(value)] ?? '';
    if (type === 'b') return isTrue(value) ? 'TRUE' : 'FALSE';
    if (type === 'd') return value.replace(/T00:00:00[.0]*Z?$/, '');
    return type === 'n' ? formatNumber(value, Number(style)) : unescaped(value);
  }

  const workbook = new Workbook(settings);
  for (const { attributes } of childrenOf(find(book, 'sheets'))) {
    const { id, name = '', state = 'visible' } = attributes;
    const path = parts.get(id)?.target;
    if (state !== 'visible' || !path) continue;
    const links = await relationshipsOf(archive, path);
    await archive.xml(path, (element) => {
      if (element.name === 'hyperlink') workbook.addLink(linkOf(links, element.attributes.id));
      if (element.name !== 'row') return false;
      let column = 0;
      workbook.addRow(
        childrenOf(element, 'c').map((cell) => {
          column = columnOf(cell.attributes.r) || column + 1;
          workbook.addLink(/^HYPERLINK\("(https?:[^"]+)"[,)]/i.exec(textIn(childOf(cell, 'f')))?.[1]);
          return [column, shownIn(cell)];
        }),
      );
      return true;
    });
    workbook.endSheet(unescaped(name));
  }
  return workbook.output(source, await coreProperties(archive), archive.hasPictures);
}
