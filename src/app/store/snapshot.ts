import { Connection, crawlLock } from '../../db/index.js';
import { databaseFile } from './open-sqlite.js';

/** Lends out the collection's tables as of one commit. It refuses while a crawl runs, and none can start meanwhile. */
export async function withSnapshot<T>(
  folder: string,
  work: (rowsOf: (table: string) => Iterable<object>) => Promise<T>,
): Promise<T> {
  const file = databaseFile(folder);
  const lock = crawlLock(file, 'Stop it before you copy the collection.');
  const connection = new Connection(file);
  try {
    lock.take();
    connection.exec('BEGIN');
    return await work((table) => connection.iterate(`SELECT * FROM ${table}`));
  } finally {
    connection.close();
    lock.release();
  }
}
