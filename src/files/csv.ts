import { stringify } from 'csv-stringify/sync';

export type Cell = string | number | null;

/** What a spreadsheet would run, even behind white space. The library's own escape would also turn -1 into text. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;

const lines = (rows: Cell[][]): string =>
  stringify(rows, {
    cast: { string: (text) => (FORMULA.test(text) ? `'${text}` : text) },
    // Some spreadsheets split at semicolons and tabs too, which would start a new cell within crawled text.
    quoted_match: /[\r\n;\t]/,
  });

/** CSV: the header, then one chunk for each batch of rows. */
export async function* csvLines(columns: string[], rows: AsyncIterable<Cell[][]>): AsyncGenerator<string> {
  yield lines([columns]);
  for await (const batch of rows) if (batch.length) yield lines(batch);
}
