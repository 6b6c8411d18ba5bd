import type { CompiledQuery } from 'kysely';
import pg from 'pg';
import { textOf } from '../../model/index.js';
import { withoutNul } from '../db.js';
import { onConflict, type Table } from '../table.js';

export type Statement = [text: string, values: unknown[]];

/** This is far below the protocol's 1 GB, and bounds what the server holds of one statement. */
const MAX_CHARACTERS = 16_000_000;
const ARRAY_TYPES = {
  integer: 'bigint[]',
  real: 'double precision[]',
  text: 'text[]',
  blob: 'bytea[]',
};

/** A bigint refuses a fraction or a huge number, and one such value must not fail a whole commit. */
export function storable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storable);
  if (value instanceof Uint8Array) return textOf(value);
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return withoutNul(value);
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Math.round(value)));
}

function literalOf(value: unknown): string {
  if (typeof value === 'number') return `(${value})`;
  if (!Array.isArray(value)) return pg.escapeLiteral(withoutNul(String(value)));
  const quoted = (item: unknown) => (typeof item === 'number' ? item : `"${String(item).replace(/["\\]/g, '\\$&')}"`);
  return literalOf(`{${value.map(quoted)}}`);
}

/** Several statements can share one message only if they have no parameters. It takes numbers, text, and lists of them. */
export const withValuesInline = ({ sql, parameters }: CompiledQuery): string =>
  sql.replace(/\$(\d+)/g, (_, place) => literalOf(parameters[place - 1]));

const insertTexts = new WeakMap<Table, string>();

/**
 * Sends rows as one array for each column, so that a batch is one statement unless it is very large. `mayReplace` is a
 * condition on a stored row with the same key.
 */
export function* insertions(table: Table, rows: readonly object[], mayReplace?: string): Generator<Statement> {
  const { name, columns } = table;
  const text =
    insertTexts.get(table) ??
    `INSERT INTO ${name} (${columns.map((column) => `"${column.name}"`)})
     SELECT * FROM unnest(${columns.map(({ type }, i) => `$${i + 1}::${ARRAY_TYPES[type]}`)}) ${onConflict(table)}`;
  insertTexts.set(table, text);
  const condition = mayReplace && onConflict(table) ? ` WHERE ${mayReplace}` : '';
  for (let at = 0; at < rows.length; ) {
    const values = columns.map((): unknown[] => []);
    for (let characters = 0; at < rows.length && characters < MAX_CHARACTERS; at++) {
      const row = rows[at] as Record<string, unknown>;
      columns.forEach(({ name, type }, i) => {
        const value = type === 'real' || type === 'blob' ? row[name] : storable(row[name]);
        if (value instanceof Uint8Array) characters += 2 * value.length;
        if (typeof value === 'string') characters += value.length;
        values[i]?.push(value);
      });
    }
    yield [text + condition, values];
  }
}
