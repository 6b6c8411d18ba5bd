import { join, resolve } from 'node:path';
import { JobError, UsageError } from '../../model/index.js';
import { keyring } from '../secrets/keyring.js';
import { reseal, sealedStore } from '../secrets/sealed-store.js';
import { openSqlite, sqliteCollections } from './open-sqlite.js';
import type { Store } from './store.js';

/** Where collections are kept. */
export interface StoreLocation {
  /** The folder for SQLite collections. By default `seine-data`. */
  data?: string | undefined;
  /** A PostgreSQL URL, in place of that folder. */
  database?: string | undefined;
}

export const DEFAULT_DATA = 'seine-data';

export const isMissing = (error: unknown): boolean => error instanceof JobError && error.code === 'not-found';

/** A name is also a folder's and a schema's, on every system, so it cannot lead anywhere else. */
export function checkName(name: string): void {
  if (/^[a-z\d][\w.-]{0,47}$/i.test(name) && !name.endsWith('.')) return;
  throw new UsageError(
    `${JSON.stringify(name.slice(0, 60))} cannot name a collection. Use up to 48 letters, digits, dots, - and _, starting with a letter or digit.`,
    'collection',
  );
}

async function openDatabase(
  { data = DEFAULT_DATA, database }: StoreLocation,
  name: string,
  create: boolean,
): Promise<Store | undefined> {
  checkName(name);
  if (database) return (await import('./open-postgres.js')).openPostgres(database, name, create);
  return openSqlite(resolve(join(data, name)), create);
}

const keyringOf = ({ data = DEFAULT_DATA, database }: StoreLocation) => keyring(data, Boolean(database));

export async function openStore(place: StoreLocation, name: string, create: boolean): Promise<Store | undefined> {
  const store = await openDatabase(place, name, create);
  return store && sealedStore(store, keyringOf(place));
}

/** Brings the secrets of a collection that nothing runs on under this process's key. */
export async function resealCollection(place: StoreLocation, name: string): Promise<void> {
  const store = await openDatabase(place, name, false);
  if (store) await reseal(store, keyringOf(place)).finally(() => store.close());
}

export async function collectionNames({ data = DEFAULT_DATA, database }: StoreLocation): Promise<string[]> {
  const names = database
    ? await (await import('./open-postgres.js')).postgresCollections(database)
    : sqliteCollections(data);
  return names.sort();
}
