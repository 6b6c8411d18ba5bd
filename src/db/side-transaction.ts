/*
 * On PostgreSQL, frequent writes run side by side. Each of them is only an attempt. If it meets another's change it is
 * made again, and if it needs what only a transaction that runs alone may do, it is made again alone. So code that
 * knows nothing of this stays correct, and is at worst slower.
 */

import type { RawBuilder } from 'kysely';
import type { Tables } from './table.js';

/** Lets a write transaction run beside others. */
export interface Beside {
  /** Transactions with the same name still run one at a time. */
  name: string;
  /** A write to any other table makes it run alone. */
  tables: readonly (keyof Tables)[];
}

/**
 * A transaction that runs beside others. Each of its reads sees what has been committed by then. `put` never replaces
 * a row that another has written since the transaction began, but `updateTable` and `deleteFrom` have no such check.
 */
export interface SideTransaction {
  readonly name: string;
  /**
   * The `PROVISIONAL_NUMBERS` from this one on are negative, and no other open transaction has them. They stand in for
   * numbers that must follow the order of the commits.
   */
  readonly provisional: number;
  /**
   * Adds a statement to the tail, which is the only part that runs one transaction at a time. The tail goes to the server
   * in one message with the commit, so neither the network nor a client that has stopped can hold up the next one.
   */
  atCommit(statement: RawBuilder<unknown>): void;
  /** The transaction is made again unless this holds at that point of the tail. */
  requireAtCommit(condition: RawBuilder<unknown>): void;
  /** The condition that another transaction has written a row of this table since this one began. */
  writtenByOthers(table: keyof Tables): RawBuilder<boolean>;
  hasPutInto(table: keyof Tables): boolean;
  /** The state row as the tail left it. It is set once a transaction with a tail has committed. */
  readonly committedState: string | undefined;
}

export const PROVISIONAL_NUMBERS = 2 ** 30;

/** Another transaction has changed what this one relied on. */
export class WriteConflict extends Error {}
/** The transaction has met work that cannot be done beside others. */
export class MustRunAlone extends Error {}
