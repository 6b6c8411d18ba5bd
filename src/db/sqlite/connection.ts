import { DatabaseSync } from '@photostructure/sqlite';
import { JobError, messageOf } from '../../model/index.js';
import { Db, withoutNul } from '../db.js';
import { onConflict, type Table } from '../table.js';

type Native = InstanceType<typeof DatabaseSync>;
type Prepared = { statement: ReturnType<Native['prepare']>; columns: string[] };
type Value = string | number | null;

const BUSY = 5;
const IO_ERROR = 10;
const FULL = 13;
const MAX_STATEMENTS = 300;

const codeOf = (error: unknown): number => ((error as { errcode?: number } | undefined)?.errcode ?? 0) & 0xff;
export const isBusy = (error: unknown): boolean => codeOf(error) === BUSY;

function explained(error: unknown, file: string): JobError {
  const kept = 'Nothing that was committed is lost, and the same command resumes';
  if (codeOf(error) === FULL)
    return new JobError('disk-full', `The disk that holds ${file} is full. Free some space. ${kept}.`);
  if (codeOf(error) === IO_ERROR) {
    return new JobError(
      'disk-full',
      `${file} cannot be written (${messageOf(error)}). The disk may be full or over its quota. ${kept}.`,
    );
  }
  return new JobError('database', `The database ${file} cannot be used: ${messageOf(error)}.`, { cause: error });
}

/** The driver makes arrays several times faster than it makes objects. */
function named(columns: string[], values: unknown[]): object {
  const row: Record<string, unknown> = {};
  for (let i = 0; i < columns.length; i++) row[columns[i] as string] = values[i];
  return row;
}

/** The columns whose values a table's statement takes, in order. */
const writtenColumns = ({ columns, changing, key = [] }: Table): string[] =>
  changing ? [...changing, ...key] : columns.map(({ name }) => name);

function insertion(table: Table): string {
  const equal = (names: string[] = []): string[] => names.map((name) => `"${name}" = ?`);
  if (table.changing)
    return `UPDATE ${table.name} SET ${equal(table.changing)} WHERE ${equal(table.key).join(' AND ')}`;
  const slots = table.columns.map(() => '?');
  return `INSERT INTO ${table.name} (${table.columns.map(({ name }) => `"${name}"`)}) VALUES (${slots}) ${onConflict(table)}`;
}

/** One SQLite connection. It is the only module that names the driver. */
export class Connection {
  readonly db = new Db({
    dialect: 'sqlite',
    execute: async ({ sql, parameters }) => this.query(sql, ...(parameters as Value[])),
    put: async (table, rows) => this.#put(table, rows),
  });
  readonly #file: string;
  readonly #native: Native;
  readonly #statements = new Map<string | Table, Prepared>();

  constructor(file: string, waitMs = 600_000) {
    this.#file = file;
    this.#native = this.#guarded(() => new DatabaseSync(file, { timeout: waitMs }));
  }

  exec(script: string): void {
    this.#guarded(() => this.#native.exec(script));
  }

  query<Row>(text: string, ...params: Value[]): Row[] {
    const values = params.map(withoutNul);
    return this.#guarded(() => {
      const { statement, columns } = this.#prepared(text);
      return (statement.all(...values) as unknown as unknown[][]).map((row) => named(columns, row) as Row);
    });
  }

  *iterate(text: string): Generator<object> {
    const { statement, columns } = this.#guarded(() => this.#prepared(text));
    const rows = statement.iterate();
    for (;;) {
      const { done, value } = this.#guarded(() => rows.next());
      if (done) return;
      yield named(columns, value as unknown as unknown[]);
    }
  }

  /** Call it once another connection has changed the tables. A statement keeps the columns that it was prepared with. */
  reloadSchema(): void {
    this.#statements.clear();
    this.exec('SELECT 1 FROM sqlite_master LIMIT 1');
  }

  rollBack(): void {
    // After some errors, such as a full disk, SQLite has rolled back by itself.
    if (this.#native.isTransaction) this.exec('ROLLBACK');
  }

  close(): void {
    if (this.#native.isOpen) this.#native.close();
  }

  #put(table: Table, rows: readonly object[]): void {
    this.#guarded(() => {
      const { statement } = this.#prepared(table);
      const names = writtenColumns(table);
      // `run` would build a report for each row, which nobody reads.
      for (const row of rows as Record<string, Value>[])
        statement.get(...names.map((name) => withoutNul(row[name] as Value)));
    });
  }

  /** Each text is prepared once. A table stands for the statement that inserts one of its rows. */
  #prepared(text: string | Table): Prepared {
    const known = this.#statements.get(text);
    if (known) return known;
    const statement = this.#native.prepare(typeof text === 'string' ? text : insertion(text));
    statement.setReturnArrays(true);
    const prepared = { statement, columns: statement.columns().map(({ name }) => name) };
    if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
    this.#statements.set(text, prepared);
    return prepared;
  }

  #guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw explained(error, this.#file);
    }
  }
}
