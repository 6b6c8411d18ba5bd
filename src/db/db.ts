import {
  type BinaryOperationNode,
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  type Expression,
  Kysely,
  type OperatorNode,
  PostgresAdapter,
  PostgresQueryCompiler,
  type PrimitiveValueListNode,
  type RawBuilder,
  SqliteAdapter,
  SqliteQueryCompiler,
  sql,
} from 'kysely';
import { META, type Table, type Tables } from './table.js';

/** What a database's driver does for `Db`. Every number must come back as a JavaScript number. */
export interface Session {
  readonly dialect: 'sqlite' | 'postgres';
  execute(query: CompiledQuery): Promise<unknown[]>;
  put(table: Table, rows: readonly object[]): Promise<void>;
}

/** PostgreSQL refuses a NUL in text, and SQLite's driver ends the text there. */
export const withoutNul = <T>(value: T): T | string =>
  typeof value === 'string' && value.includes('\0') ? value.replaceAll('\0', '\ufffd') : value;

/* Both compilers send the list of an IN as one parameter, so that one prepared statement serves lists of any length. */

class SqliteCompiler extends SqliteQueryCompiler {
  protected override visitPrimitiveValueList({ values }: PrimitiveValueListNode): void {
    this.append('(select value from json_each(');
    this.appendValue(JSON.stringify(values.map(withoutNul)));
    this.append('))');
  }

  /** SQLite's LIKE already ignores case. */
  protected override visitOperator({ operator }: OperatorNode): void {
    this.append(operator === 'ilike' ? 'like' : operator);
  }
}

class PostgresCompiler extends PostgresQueryCompiler {
  protected override visitBinaryOperation(node: BinaryOperationNode): void {
    if (node.rightOperand.kind !== 'PrimitiveValueListNode') {
      super.visitBinaryOperation(node);
      return;
    }
    this.visitNode(node.leftOperand);
    this.append((node.operator as OperatorNode).operator === 'in' ? ' = any(' : ' <> all(');
    this.appendValue((node.rightOperand as PrimitiveValueListNode).values);
    this.append(')');
  }
}

/** Kysely's typed queries on one collection, in either database. Rows are inserted with `put`. */
export class Db extends Kysely<Tables> {
  readonly #session: Session;

  constructor(session: Session) {
    const connection = { executeQuery: async (query: CompiledQuery) => ({ rows: await session.execute(query) }) };
    const isSqlite = session.dialect === 'sqlite';
    super({
      dialect: {
        // Connections and transactions are the business of `Database`, so the driver only hands out the session.
        createDriver: () =>
          Object.assign(new DummyDriver(), { acquireConnection: async () => connection as DatabaseConnection }),
        createQueryCompiler: () => (isSqlite ? new SqliteCompiler() : new PostgresCompiler()),
        createAdapter: () => (isSqlite ? new SqliteAdapter() : new PostgresAdapter()),
        createIntrospector: () => {
          throw new Error('Tables are described by defineTable, and not read from the database.');
        },
      },
    });
    this.#session = session;
  }

  get dialect(): Session['dialect'] {
    return this.#session.dialect;
  }

  /** Inserts or replaces many rows with a statement that is built once for each table. No two rows may share a key. */
  async put<Name extends keyof Tables>(table: Table<Name>, rows: readonly Tables[Name][]): Promise<void> {
    if (rows.length) await this.#session.put(table, rows);
  }

  /** The condition that a column holds this text or these bytes. */
  contains(column: string, part: string | Uint8Array): RawBuilder<boolean> {
    if (this.dialect === 'sqlite') return sql`instr(${sql.ref(column)}, ${part}) > 0`;
    // PostgreSQL is sent a query's bytes as text.
    const sought = typeof part === 'string' ? part : sql`decode(${Buffer.from(part).toString('hex')}, 'hex')`;
    return sql`position(${sought} in ${sql.ref(column)}) > 0`;
  }

  async count(query: Expression<unknown>): Promise<number> {
    const { rows } = await sql<{ n: number }>`select count(*) as n from ${query} as counted`.execute(this);
    return rows[0]?.n ?? 0;
  }

  async exists(query: Expression<unknown>): Promise<boolean> {
    return (await sql`select 1 where exists ${query}`.execute(this)).rows.length > 0;
  }

  async readMeta<T>(name: string): Promise<T | undefined> {
    const row = await this.selectFrom('meta').select('value').where('name', '=', name).executeTakeFirst();
    return row && JSON.parse(row.value);
  }

  writeMeta(name: string, value: unknown): Promise<void> {
    return this.put(META, [{ name, value: JSON.stringify(value) }]);
  }
}
