import { textOf } from '../../model/index.js';
import { type Param, type Table, withoutNul } from '../database.js';
import { MIGRATIONS } from '../migrations.js';

export type Statement = [text: string, values: unknown[]];

/** "C" orders and compares by bytes, as SQLite does, whatever the database's locale. */
const TYPES = { INTEGER: 'bigint', REAL: 'double precision', TEXT: 'text COLLATE "C"' };

/** Far below the protocol's 1 GB, and small enough to bound what the server holds of one statement. */
const MAX_CHARACTERS = 16_000_000;

const quoteNames = (text: string): string =>
  text.replace(/'[^']*'|"[^"]*"|\b[a-z]+[A-Z]\w*/g, (found) => (/^['"]/.test(found) ? found : `"${found}"`));

/** A B-tree refuses an entry past 2,700 bytes, and an enqueue call may put any text in these columns. */
const UNBOUNDED = /ON (\w+) \((vseKey|gate|sharedGate|groupId)\)/g;
const CHECKPOINTS = /CREATE TABLE checkpoints \(name TEXT PRIMARY KEY(.*)/;
const CHECKPOINTS_BY_DIGEST = `CREATE TABLE checkpoints (name TEXT NOT NULL$1
  CREATE UNIQUE INDEX checkpoints_digest ON checkpoints (md5(name));
  CREATE INDEX checkpoints_name ON checkpoints USING hash (name);`;

export const translateMigration = (script: string): string =>
  quoteNames(script.replace(UNBOUNDED, 'ON $1 USING hash ($2)').replace(CHECKPOINTS, CHECKPOINTS_BY_DIGEST))
    .replaceAll(' WITHOUT ROWID', '')
    .replace(/\b(INTEGER|REAL|TEXT)\b/g, (type) => TYPES[type as keyof typeof TYPES]);

/** Every table that the two databases share, with the type of each column. */
export const SHARED_TABLES = new Map<string, Map<string, string>>();
for (const [, table = '', body = ''] of MIGRATIONS.join().matchAll(/(?:CREATE|ALTER) TABLE (\w+)([^;]*)/g)) {
  const columns = SHARED_TABLES.get(table) ?? new Map<string, string>();
  for (const [, name = '', type = ''] of body.matchAll(/(\w+) (INTEGER|REAL|TEXT)\b/g)) columns.set(name, type);
  for (const [, name = ''] of body.matchAll(/DROP COLUMN (\w+)/g)) columns.delete(name);
  SHARED_TABLES.set(table, columns);
}

/** A bigint refuses a fraction or a huge number, which must not fail a whole commit. */
function storable(value: unknown): unknown {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return withoutNul(value);
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Math.round(value)));
}

export function translate(text: string, params: Param[]): Statement {
  let count = 0;
  const translated = quoteNames(text).replace(/'[^']*'|"[^"]*"|(NOT IN |IN )?\?/g, (found, list?: string) => {
    if (!found.endsWith('?')) return found;
    count++;
    return list ? `${list === 'IN ' ? '= ANY' : '<> ALL'}($${count})` : `$${count}`;
  });
  return [translated, params.map((param) => (Array.isArray(param) ? param.map(storable) : storable(param)))];
}

/** Writes rows as one array for each column, so that a batch is one statement unless it is very large. */
export function* insertions({ name, columns, key }: Table, rows: readonly object[]): Generator<Statement> {
  const types = columns.map((column) => SHARED_TABLES.get(name)?.get(column) as keyof typeof TYPES);
  const arrays = types.map((type, i) => `$${i + 1}::${type === 'TEXT' ? 'text' : TYPES[type]}[]`);
  const updates = columns.filter((column) => !key?.includes(column)).map((column) => `${column} = excluded.${column}`);
  const target = name === 'checkpoints' ? 'md5(name)' : key?.join();
  const replace = key ? `ON CONFLICT (${target}) DO UPDATE SET ${updates.join()}` : '';
  const text = quoteNames(`INSERT INTO ${name} (${columns.join()}) SELECT * FROM unnest(${arrays.join()}) ${replace}`);

  for (let at = 0; at < rows.length; ) {
    const values = columns.map((): unknown[] => []);
    for (let characters = 0; at < rows.length && characters < MAX_CHARACTERS; at++) {
      const row = rows[at] as Record<string, unknown>;
      columns.forEach((column, i) => {
        const value = row[column] instanceof Uint8Array ? textOf(row[column]) : row[column];
        if (typeof value === 'string') characters += value.length;
        values[i]?.push(types[i] === 'REAL' ? value : storable(value));
      });
    }
    yield [text, values];
  }
}
