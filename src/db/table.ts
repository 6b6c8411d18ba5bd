import type { RawBuilder } from 'kysely';

/** The row type of every table. Each feature adds its own tables to this interface, beside their definitions. */
export interface Tables {
  meta: { name: string; value: string };
}

/** A `blob` is never empty. A type that ends in `?` allows null. */
export type ColumnType = 'integer' | 'real' | 'text' | 'blob';
type Columns<Row> = {
  [Name in keyof Row]: `${Row[Name] extends number | null ? 'integer' | 'real' : Row[Name] extends Uint8Array | null ? 'blob' : 'text'}${null extends Row[Name] ? '?' : ''}`;
};

interface Index<Column> {
  on: (Column | RawBuilder<unknown>)[];
  /** A query can use a partial index only if it repeats this condition, with the same literal values. */
  where?: RawBuilder<unknown>;
  unique?: boolean;
  /** Its values may be longer than the 2,700 bytes that a PostgreSQL B-tree takes, so there it is a hash index. */
  longValues?: boolean;
}

interface TableOptions<Column> {
  /** The primary key. `put` replaces a row that has the same key. */
  key?: Column[];
  indexes?: Record<string, Index<Column>>;
  /** Columns that `put` leaves alone when it replaces a row, which spares their indexes an update. */
  immutable?: Column[];
  /** SQLite stores the rows in the primary key's index. That suits small rows. */
  clustered?: boolean;
  /** The table is emptied when the crawl starts over. */
  clearedOnReset?: boolean;
}

export interface Table<Name extends keyof Tables = keyof Tables> extends TableOptions<string> {
  name: Name;
  /** A promise to `put` that its rows are stored already and differ only in these columns. SQLite writes no others. */
  changing?: string[];
  columns: { name: string; type: ColumnType; nullable: boolean }[];
}

/** Describes a table as the current format has it. The compiler holds the columns to the row type in `Tables`. */
export const defineTable = <Name extends keyof Tables>(
  name: Name,
  columns: Columns<Tables[Name]>,
  options: TableOptions<keyof Tables[Name] & string> = {},
): Table<Name> => ({
  name,
  columns: Object.entries<string>(columns).map(([column, type]) => ({
    name: column,
    type: type.replace('?', '') as ColumnType,
    nullable: type.endsWith('?'),
  })),
  ...options,
});

/** A row with null, 0 or the empty string in each column. */
export const blankRow = <Name extends keyof Tables>({ columns }: Table<Name>): Tables[Name] =>
  // V8 copies a parsed object many times faster than one that was built a property at a time.
  JSON.parse(
    JSON.stringify(
      Object.fromEntries(columns.map(({ name, type, nullable }) => [name, nullable ? null : type === 'text' ? '' : 0])),
    ),
  );

/** The end of an INSERT that makes it replace the row with the same key. */
export function onConflict({ columns, key, immutable = [] }: Table): string {
  const updated = columns.filter(({ name }) => !key?.includes(name) && !immutable.includes(name));
  if (!key || !updated.length) return '';
  return `ON CONFLICT ("${key.join('", "')}") DO UPDATE SET ${updated.map(({ name }) => `"${name}" = excluded."${name}"`)}`;
}

/** Small values that belong to the whole collection, as JSON. */
export const META = defineTable('meta', { name: 'text', value: 'text' }, { key: ['name'] });
