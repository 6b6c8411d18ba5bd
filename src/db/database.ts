import type { Utf8Text } from '../model/index.js';

export type Param = string | number | null | readonly (string | number)[];

export interface Table {
  name: string;
  columns: readonly string[];
  /** With a key, a row that is already there is replaced. */
  key?: readonly string[];
  /** Text columns whose values may be given as UTF-8 bytes. */
  prose?: readonly string[];
}

/**
 * The store's SQL is written once, in what SQLite and PostgreSQL have in common. Parameters are `?`; a list goes after
 * `IN ?` or `NOT IN ?`; column names are camelCase; every number comes back as a JavaScript number.
 */
export interface Sql {
  all<Row>(text: string, ...params: Param[]): Promise<Row[]>;
  run(text: string, ...params: Param[]): Promise<void>;
  /** Writes many rows at once. No two may share a key. */
  put(table: Table, rows: readonly object[]): Promise<void>;
}

/** PostgreSQL refuses a NUL in text, and SQLite's driver ends the text there. */
export const withoutNul = <T>(value: T): T | string =>
  typeof value === 'string' && value.includes('\0') ? value.replaceAll('\0', '\ufffd') : value;

export interface Indexable {
  seq: number;
  title: string;
  text: Utf8Text;
}

/** Each phrase is one or more folded words in a row. A match holds all of `required` and none of `excluded`. */
export interface Query {
  required: { words: string[]; prefix: boolean }[];
  excluded: { words: string[]; prefix: boolean }[];
}

export interface TextIndex {
  add(sql: Sql, documents: Indexable[]): Promise<void>;
  remove(sql: Sql, seqs: number[]): Promise<void>;
  clear(sql: Sql): Promise<void>;
  /** The exact number of matches, and the best of them with the best first. */
  match(sql: Sql, query: Query, limit: number): Promise<{ total: number; best: { seq: number; score: number }[] }>;
}

/** One collection's database. */
export interface Database {
  /** Sees only what is committed. */
  readonly sql: Sql;
  readonly text: TextIndex;
  /**
   * Write transactions on a collection run one at a time, so changes are numbered in the order of their commits. When
   * the promise resolves, the commit is on disk. `now` is the database's clock. It refuses once a newer Seine has
   * upgraded the collection.
   */
  write<T>(work: (sql: Sql, state: string, now: number) => Promise<T>): Promise<T>;
  now(): Promise<number>;
  vacuum(): Promise<void>;
  /** Runs `work`, and then overwrites the old versions of these small tables' rows, which a copy of the files would hold. */
  erasing(tables: string[], work: () => Promise<void>): Promise<void>;
}
