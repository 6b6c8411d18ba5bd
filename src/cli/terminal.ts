import { once } from 'node:events';
import { styleText } from 'node:util';

/** Crawled text must not be able to move the cursor or retitle the window. */
export const plain = (text: string, keepLines = false): string =>
  text.replace(keepLines ? /[^\P{Cc}\n]|\p{Bidi_Control}/gu : /\p{Cc}|\p{Bidi_Control}/gu, ' ');

/** Styles text if standard output is a terminal that wants it. */
export const styled = (style: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;

export const number = (n: number): string => n.toLocaleString('en-US');

/** Writes a result, and waits while the reader is behind. */
export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export async function writeAll(pieces: AsyncIterable<string>): Promise<void> {
  for await (const piece of pieces) await write(piece);
}

export const printJson = (value: unknown): Promise<void> => write(`${JSON.stringify(value, null, 2)}\n`);

export type Row = (string | number)[];

/** Rows in columns. A column of numbers is aligned to the right. */
export function table(rows: Row[], indent = '  '): string {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? number(cell) : plain(cell))));
  const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const numeric = (column: number): boolean => rows.some((row) => typeof row[column] === 'number');
  const line = (row: string[]): string =>
    row.map((cell, i) => (numeric(i) ? cell.padStart(width(i)) : cell.padEnd(width(i)))).join('  ');
  return cells.map((row) => `${indent}${line(row).trimEnd()}\n`).join('');
}

/** The first interrupt aborts the signal, for a clean stop. The second ends the process, which loses nothing either. */
export function interruption(onFirst: () => void = () => {}): AbortSignal {
  const stop = new AbortController();
  let firstAt = 0;
  const interrupt = (signal: NodeJS.Signals): void => {
    // npm passes on the signal that the terminal has already sent to the whole group.
    if (stop.signal.aborted && (!process.env.npm_lifecycle_event || performance.now() - firstAt > 100)) {
      // process.exit would wait for a thread that is inside SQLite. It remains for process 1, which the signal does not end.
      process.removeAllListeners(signal).kill(process.pid, signal);
      process.exit(130);
    }
    if (stop.signal.aborted) return;
    firstAt = performance.now();
    stop.abort();
    onFirst();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return stop.signal;
}
