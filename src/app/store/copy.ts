import { join, resolve } from 'node:path';
import { knownUrls } from '../../model/index.js';
import { Collection } from '../collection.js';
import { copyToPostgres } from './copy-to-postgres.js';
import { resealCollection } from './open-store.js';
import { withSnapshot } from './snapshot.js';

/** Copies a collection from a data folder to PostgreSQL, under the same name. Returns what was copied. */
export async function copyCollection(
  data: string,
  collection: string,
  database: string,
): Promise<{ urls: number; documents: number }> {
  const source = await Collection.open({ data, collection });
  await source.store.ready.finally(() => source.close());
  await resealCollection({ data }, collection);
  await withSnapshot(resolve(join(data, collection)), (rowsOf) => copyToPostgres(database, collection, rowsOf));
  // The data folder's key is not the one that the database's processes have.
  await resealCollection({ data, database }, collection);
  const copy = await Collection.open({ database, collection });
  const state = await copy.state().finally(() => copy.close());
  return { urls: knownUrls(state), documents: state.counts.documents };
}
