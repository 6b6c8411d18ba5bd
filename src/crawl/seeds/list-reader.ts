import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { unreadable } from '../../files/index.js';
import { MAX_URL_LENGTH, parseTypedUrl, UsageError } from '../../model/index.js';
import { findLayout, isComment, isPreamble, type Layout } from './list-layout.js';
import { MAX_ROW_LINES, readRow } from './list-rows.js';

export interface SeedBatch {
  urls: string[];
  problems: { line: number; text: string; problem: string }[];
}

const BATCH = 5000;
const MAX_LINE = 65_536;

function refuseOtherFormats(start: Buffer, name: string): void {
  const text = start.toString('latin1', 0, 1024);
  const magic = start.toString('hex', 0, 4);
  if (magic === '504b0304' || magic === 'd0cf11e0' || text.includes('urn:schemas-microsoft-com:office:spreadsheet')) {
    throw new UsageError(`${name} is a workbook or an archive. Save the sheet as CSV and give that file.`);
  }
  if (magic.startsWith('1f8b'))
    throw new UsageError(`${name} is compressed. Unpack it, or pipe it in and give - as the file.`);
  if (/^(%PDF|\{\\rtf|\W*<(\?xml|!doctype|html))/i.test(text)) {
    throw new UsageError(`${name} is not a list of URLs. Save it as plain text with one URL a line, or as CSV.`);
  }
}

/** Yields the lines of the list in batches. Only the start of an overlong line is kept. */
async function* linesOf(path: string, onOpenEnd?: () => void): AsyncGenerator<string[]> {
  const { DecodeStream } = await import('encoding-sniffer');
  async function* checked(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let first = true;
    for await (const chunk of source) {
      if (first) refuseOtherFormats(chunk, path === '-' ? 'The input' : path);
      first = false;
      yield chunk;
    }
  }
  const text = new DecodeStream({ defaultEncoding: 'utf-8' });
  // A failure destroys `text`, and so reaches the loop below.
  pipeline(path === '-' ? process.stdin : createReadStream(path), checked, text, () => {});
  let [partialLine, afterReturn] = ['', false];
  try {
    for await (const piece of text as AsyncIterable<string>) {
      const lines = (partialLine + (afterReturn ? piece.replace(/^\n/, '') : piece)).split(/\r\n?|\n/);
      afterReturn = piece.endsWith('\r');
      partialLine = (lines.pop() ?? '').slice(0, MAX_LINE);
      yield lines;
    }
  } catch (error) {
    throw unreadable(error, 'seed list', path);
  }
  if (partialLine.trim()) onOpenEnd?.();
  yield [partialLine];
}

/** Returns the URL cell of the row at `lines[at]`, or undefined for a blank or comment row, and the row's span. */
function cellAt(lines: string[], at: number, { delimiter, column }: Layout): [string | undefined, number] {
  const line = lines[at] ?? '';
  if (isComment(line)) return [undefined, 1];
  // Nutch's lists put metadata after a tab.
  if (!delimiter) return [/^[\s,;"]*$/.test(line) ? undefined : line.trim().split('\t', 1)[0], 1];
  const { cells, span } = readRow(lines, at, delimiter);
  const cell = cells[column] ?? '';
  return [isComment(cell) || !cells.some((any) => any.trim()) ? undefined : cell, span];
}

function add(batch: SeedBatch, cell: string, line: number, whole: string): void {
  let result = cell.length < MAX_LINE ? parseTypedUrl(cell) : undefined;
  if (!result || ('url' in result && result.url.length > MAX_URL_LENGTH)) {
    result = { problem: 'this is longer than 2,048 characters, the most for a URL' };
  }
  if ('url' in result) batch.urls.push(result.url);
  else {
    const text = (cell.trim() || whole).slice(0, 1000).replace(/:(?!\/\/)[^\s]*@/g, ':********@');
    batch.problems.push({ line, text: text.slice(0, 200).replace(/\p{Cc}/gu, ' '), problem: result.problem });
  }
}

/**
 * Streams the URLs of a plain list or a CSV or TSV export. `-` is standard input. Lines count from 1. `onOpenEnd` is
 * called if the last line has no line break.
 */
export async function* readSeedList(path: string, onOpenEnd?: () => void): AsyncGenerator<SeedBatch> {
  let batch: SeedBatch = { urls: [], problems: [] };
  let layout: Layout | undefined;
  let lines: string[] = [];
  let linesBefore = 0;

  /** Leaves the last `reserve` lines unread, since a row that starts before them may run on into them. */
  function* drain(reserve: number): Generator<SeedBatch> {
    if (lines.length <= reserve) return;
    let at = 0;
    if (!layout) {
      const first = lines.findIndex((line) => line.trim() && !isPreamble(line));
      const start = first < 0 ? lines.length : first;
      if (reserve && lines.length - start <= reserve && lines.length < BATCH) return;
      layout = findLayout(lines.slice(start, start + MAX_ROW_LINES));
      at = start + layout.firstLine;
    }
    while (at < lines.length - reserve) {
      const [cell, span] = cellAt(lines, at, layout);
      if (cell !== undefined && cell !== layout.heading) add(batch, cell, linesBefore + at + 1, lines[at] ?? '');
      at += span;
      if (batch.urls.length + batch.problems.length < BATCH) continue;
      yield batch;
      batch = { urls: [], problems: [] };
    }
    linesBefore += at;
    lines = lines.slice(at);
  }

  for await (const more of linesOf(path, onOpenEnd)) {
    lines = lines.concat(more);
    yield* drain(MAX_ROW_LINES);
  }
  yield* drain(0);
  if (batch.urls.length || batch.problems.length) yield batch;
}
