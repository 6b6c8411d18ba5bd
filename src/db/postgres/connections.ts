import pg from 'pg';
import { JobError, messageOf, UsageError } from '../../model/index.js';
import { Db } from '../db.js';
import { WriteConflict } from '../side-transaction.js';
import { explained, isConflict } from './failures.js';
import { Pool } from './pool.js';
import { insertions, type Statement, storable } from './statements.js';
import { transportsOf, withoutTlsParameters } from './tls.js';
import { beginRead, beginWrite, HAS_LZ4 } from './transaction-settings.js';

const { INT8, NUMERIC } = pg.types.builtins;
const types: pg.CustomTypesConfig = {
  getTypeParser: (oid: number) => (oid === INT8 || oid === NUMERIC ? Number : pg.types.getTypeParser(oid)),
};

function addressOf(url: string): Pick<pg.Client, 'host' | 'port' | 'database'> {
  // The text is never repeated, since it may hold a password. An @ past the host is one that was not escaped.
  const wrong = (cause: string): UsageError =>
    new UsageError(
      `The database URL ${cause}. Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with any / ? # or @ in the password percent-encoded.`,
      'database',
    );
  if (!/^postgres(ql)?:\/\//i.test(url)) throw wrong('does not start with postgres://');
  if (/^\w+:\/\/[^/?#]*[/?#].*@/s.test(url) || !URL.canParse(url.replace('@/', '@host/'))) throw wrong('is not valid');
  try {
    return new pg.Client({ connectionString: withoutTlsParameters(url), ssl: true });
  } catch (error) {
    throw wrong(`cannot be used (${messageOf(error)})`);
  }
}

type Send = (...statement: Statement) => Promise<pg.QueryResult>;

/** Statements that are sent without waiting leave in one write, together with the one that is waited for. */
function gatherWrites({ connection: { stream } }: pg.PoolClient): void {
  if (stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}

/** What a transaction that runs beside others may write. */
interface Restrictions {
  /** Throws if the statement must not be sent. */
  check(text: string): void;
  /** The condition under which `put` replaces a row of this table. */
  mayReplace(table: string): string;
}

/** `post` sends a statement whose rows nobody wants. */
const dbOver = (send: Send, post: (...statement: Statement) => unknown, restrictions?: Restrictions): Db =>
  new Db({
    dialect: 'postgres',
    async execute({ query, sql, parameters }) {
      restrictions?.check(sql);
      const hasRows = query.kind === 'SelectQueryNode' || query.kind === 'RawNode' || 'returning' in query;
      if (hasRows) return (await send(sql, parameters.map(storable))).rows;
      await post(sql, parameters.map(storable));
      return [];
    },
    async put(table, rows) {
      for (const statement of insertions(table, rows, restrictions?.mayReplace(table.name))) {
        restrictions?.check(statement[0]);
        await post(...statement);
      }
    },
  });

export interface OpenTransaction {
  /** Statements that return no rows do not wait for the server. A failure surfaces at the next read, or at the commit. */
  db: Db;
  /** Sends several statements in one round trip, and returns the rows of each. */
  script(text: string): Promise<Record<string, unknown>[][]>;
  /** Like `script`, and commits in the same message. */
  commitAfter: OpenTransaction['script'];
  /** Like `db`. From now on, a failure that another's write may have caused is a `WriteConflict`. */
  restricted(restrictions: Restrictions): Db;
}

/**
 * A few connections to one schema. A lost one is replaced by the next call, so nothing here outlives a restart. No
 * state is kept in a session: a pooler may give each transaction another, which other collections use in between.
 */
export class Connections {
  /** The host, port and database, for messages. */
  readonly server: string;
  readonly schema: string;
  readonly db: Db;
  readonly #pool: Pool;
  #hasLz4: boolean | undefined;

  constructor(url: string, schema: string) {
    const { host, port, database } = addressOf(url);
    this.server = `${host}:${port}/${database}`;
    this.schema = schema;
    const config = {
      connectionString: withoutTlsParameters(url),
      types,
      max: 4,
      pipeline: true,
      allowExitOnIdle: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: 15_000,
      fallback_application_name: 'seine',
    };
    this.#pool = new Pool(config, transportsOf(url, host));
    const send: Send = (...statement) => this.#guarded(() => this.#read(statement));
    this.db = dbOver(send, send);
  }

  /** For a statement that cannot run in a transaction. It has no search path, so it must name its tables' schema. */
  async outsideTransaction(text: string): Promise<void> {
    await this.#guarded(async () => {
      const client = await this.#pool.connect();
      await client.query(text).finally(() => client.release(true));
    });
  }

  async transaction<T>(work: (transaction: OpenTransaction) => Promise<T>): Promise<T> {
    this.#hasLz4 ??= (await this.#guarded(() => this.#read([HAS_LZ4, []]))).rows.length > 0;
    const client = await this.#guarded(() => this.#pool.connect());
    let failure: JobError | WriteConflict | undefined;
    let [isRestricted, hasEnded] = [false, false];
    // After one statement fails the rest fail too, and COMMIT quietly rolls back. So the first failure stands for all.
    const send: Send = async (text, values) => {
      // Of several reads that were begun together, one may go on after another has failed the transaction.
      if (hasEnded) throw new Error('The transaction has ended.');
      gatherWrites(client);
      const result = await client.query(text, values).catch((error) => {
        failure ??= isRestricted && isConflict(error) ? new WriteConflict() : explained(error, this.server);
      });
      if (failure || !result) throw failure;
      return result;
    };
    const post = (...statement: Statement): void => void send(...statement).catch(() => {});
    const script = async (text: string) => [await send(text, [])].flat().map(({ rows }) => rows);
    const commitAfter = async (text: string) => {
      const results = await script(`${text}; COMMIT`);
      hasEnded = true;
      return results.slice(0, -1);
    };
    const restricted = (restrictions: Restrictions): Db => {
      isRestricted = true;
      return dbOver(send, post, restrictions);
    };
    let isUsable = true;
    try {
      post(beginWrite(this.schema, this.#hasLz4), []);
      const result = await work({ db: dbOver(send, post), script, commitAfter, restricted });
      if (!hasEnded) await send('COMMIT', []);
      return result;
    } catch (error) {
      hasEnded = true;
      isUsable = !(failure instanceof JobError);
      if (isUsable) await client.query('ROLLBACK').catch(() => (isUsable = false));
      throw error;
    } finally {
      hasEnded = true;
      client.release(!isUsable);
    }
  }

  async close(): Promise<void> {
    await this.#pool.end();
  }

  /** The statement and the transaction around it leave in one write, so a read costs one round trip. */
  async #read(statement: Statement): Promise<pg.QueryResult> {
    const client = await this.#pool.connect();
    gatherWrites(client);
    const sent = [client.query(beginRead(this.schema)), client.query(...statement), client.query('COMMIT')] as const;
    try {
      const [, result] = await Promise.all(sent);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    if (this.#pool.ending) throw new JobError('database', 'The collection has been closed.');
    try {
      return await work();
    } catch (error) {
      throw explained(error, this.server);
    }
  }
}
