import { stringify } from 'csv-stringify/sync';

export type Cell = string | number | null;

/** A spreadsheet would run such a cell as a formula. The library's own escaping would also turn -1 into text. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;

const lines = (rows: Cell[][]): string =>
  stringify(rows, {
    cast: { string: (text) => (FORMULA.test(text) ? `'${text}` : text) },
    // Some spreadsheets split at semicolons and tabs too, which would start a new cell within crawled text.
    quoted_match: /[\r\n;\t]/,
  });

export async function* csvLines(columns: string[], rows: AsyncIterable<Cell[][]>): AsyncGenerator<string> {
  yield lines([columns]);
  for await (const batch of rows) if (batch.length) yield lines(batch);
}
