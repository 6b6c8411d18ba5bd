import { DatabaseSync } from '@photostructure/sqlite';
import { JobError, messageOf } from '../../model/index.js';
import { type Param, type Sql, type Table, withoutNul } from '../database.js';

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

/** One SQLite connection. It is the only module that names the driver. */
export class Connection implements Sql {
  readonly #file: string;
  readonly #native: Native;
  readonly #statements = new Map<string, Prepared>();

  constructor(file: string, waitMs = 600_000) {
    this.#file = file;
    this.#native = this.#guarded(() => new DatabaseSync(file, { timeout: waitMs }));
  }

  exec(script: string): void {
    this.#guarded(() => this.#native.exec(script));
  }

  query<Row>(text: string, ...params: Param[]): Row[] {
    const values = params.map((param) =>
      typeof param === 'object' && param ? JSON.stringify(param.map(withoutNul)) : withoutNul(param),
    );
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

  async all<Row>(text: string, ...params: Param[]): Promise<Row[]> {
    return this.query(text, ...params);
  }

  async run(text: string, ...params: Param[]): Promise<void> {
    this.query(text, ...params);
  }

  async put({ name, columns, key, prose }: Table, rows: readonly object[]): Promise<void> {
    if (!rows.length) return;
    const updates = columns
      .filter((column) => !key?.includes(column) && column !== 'key')
      .map((column) => `${column} = excluded.${column}`);
    const slots = columns.map((column) => (prose?.includes(column) ? `COALESCE(CAST(? AS TEXT), '')` : '?'));
    const replace = key ? `ON CONFLICT (${key.join()}) DO UPDATE SET ${updates.join()}` : '';
    this.#guarded(() => {
      const { statement } = this.#prepared(
        `INSERT INTO ${name} (${columns.join()}) VALUES (${slots.join()}) ${replace}`,
      );
      // `run` would build a report of each row, which nobody reads.
      for (const row of rows as Record<string, Value>[])
        statement.get(...columns.map((column) => withoutNul(row[column] as Value)));
    });
  }

  rollBack(): void {
    // After some errors, such as a full disk, SQLite has rolled back by itself.
    if (this.#native.isTransaction) this.exec('ROLLBACK');
  }

  close(): void {
    if (this.#native.isOpen) this.#native.close();
  }

  #prepared(text: string): Prepared {
    const known = this.#statements.get(text);
    if (known) return known;
    const statement = this.#native.prepare(
      text
        .replaceAll('IN ?', 'IN (SELECT value FROM json_each(?))')
        .replaceAll('ILIKE', 'LIKE')
        .replace(' FOR UPDATE SKIP LOCKED', ''),
    );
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
