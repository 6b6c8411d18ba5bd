import { type RawBuilder, sql } from 'kysely';
import type { Db } from '../db.js';
import { type Beside, MustRunAlone, PROVISIONAL_NUMBERS, type SideTransaction } from '../side-transaction.js';
import type { OpenTransaction } from './connections.js';
import { withValuesInline } from './statements.js';

/** A wait for another's row nearly always ends in a conflict. Giving up soon also ends deadlocks, and waits for a frozen worker. */
export const BEGIN_ATTEMPT = `SET LOCAL lock_timeout = '250ms';
  SELECT pg_backend_pid() AS pid, txid_current_snapshot()::text AS snapshot`;
const BEGIN_TAIL = `SET LOCAL lock_timeout = 0; SELECT FROM meta WHERE name = 'state' FOR UPDATE`;

const WRITTEN_TABLE = /^\s*(?:insert into|update|delete from) "?(\w+)/i;
const MAX_PID = 2 ** 22;
/** A row keeps only 32 bits of its writer's id. An ancient row whose id seems recent costs one needless conflict. */
const IDS = 2 ** 32;
const RECENT_IDS = 2 ** 26;

/** SQL has no way to raise an error, so this fails in a cast, with words that explain it in the server's log. */
const orConflict = (condition: string): string =>
  `CAST(CASE WHEN ${condition} THEN 'true' ELSE 'another commit came first, so Seine repeats this one' END AS boolean)`;

/** One attempt to run a transaction beside others. */
export class SideAttempt implements SideTransaction {
  readonly name: string;
  readonly provisional: number;
  readonly db: Db;
  committedState: string | undefined;
  readonly #transaction: OpenTransaction;
  readonly #snapshot: string;
  readonly #tail: string[] = [];
  readonly #putInto = new Set<string>();

  /** `begun` is the row that `BEGIN_ATTEMPT` gave. */
  constructor(transaction: OpenTransaction, { name, tables }: Beside, begun: Record<string, unknown>) {
    this.name = name;
    this.provisional = -((Number(begun.pid) % MAX_PID) + 1) * PROVISIONAL_NUMBERS;
    this.#transaction = transaction;
    this.#snapshot = String(begun.snapshot);
    this.db = transaction.restricted({
      check: (text) => {
        const table = WRITTEN_TABLE.exec(text)?.[1];
        if (table && !tables.some((allowed) => allowed === table)) throw new MustRunAlone();
        if (table && text.startsWith('INSERT')) this.#putInto.add(table);
      },
      mayReplace: (table) => orConflict(`NOT ${this.#writtenByOthers(table)}`),
    });
  }

  atCommit(statement: RawBuilder<unknown>): void {
    this.#tail.push(withValuesInline(statement.compile(this.db)));
  }

  requireAtCommit(condition: RawBuilder<unknown>): void {
    this.#tail.push(`SELECT ${orConflict(withValuesInline(condition.compile(this.db)))}`);
  }

  writtenByOthers(table: string): RawBuilder<boolean> {
    return sql.raw(this.#writtenByOthers(table));
  }

  hasPutInto(table: string): boolean {
    return this.#putInto.has(table);
  }

  /** Commits, if there is a tail. The lock on the state row puts the tails in one order, which is that of the change feed. */
  async sendTail(): Promise<void> {
    if (!this.#tail.length) return;
    const statements = [BEGIN_TAIL, ...this.#tail, `SELECT value FROM meta WHERE name = 'state'`];
    const results = await this.#transaction.commitAfter(statements.join(';\n'));
    this.committedState = results.at(-1)?.[0]?.value as string;
  }

  /** The writer was still open when the snapshot was taken, or began later. */
  #writtenByOthers(table: string): string {
    const [, firstUnseen, open = ''] = this.#snapshot.split(':');
    const openIds = open.split(',').flatMap((id) => (id ? Number(id) % IDS : []));
    const writer = `${table}.xmin::text::bigint`;
    const isLater = `((${writer} - ${firstUnseen}) & ${IDS - 1}) < ${RECENT_IDS}`;
    return `((${isLater} OR ${writer} = ANY('{${openIds}}')) AND ${writer} <> txid_current() % ${IDS})`;
  }
}
