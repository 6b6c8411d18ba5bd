import { csvLines } from '../files/index.js';
import { mapBatches, type Passage } from '../model/index.js';

const COLUMNS = ['id', 'url', 'link', 'title', 'headings', 'markdown'] satisfies (keyof Passage)[];

export const passageCsv = (batches: AsyncIterable<Passage[]>): AsyncGenerator<string> =>
  csvLines(
    COLUMNS,
    mapBatches(batches, (passage) =>
      COLUMNS.map((name) => (name === 'headings' ? JSON.stringify(passage.headings) : passage[name])),
    ),
  );
