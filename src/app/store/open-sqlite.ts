import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Connection, crawlLock, FORMAT, refuseNewer, sqliteDatabase, sqliteFormat } from '../../db/index.js';
import { JobError, messageOf } from '../../model/index.js';
import type { Backend } from './store.js';
import { WriterClient } from './writer-client.js';

const FILE = 'collection.sqlite';
export const COOKIE_FILE = 'cookies.json';

export const databaseFile = (folder: string): string => join(folder, FILE);

export const sqliteCollections = (data: string): string[] =>
  existsSync(data) ? readdirSync(data).filter((name) => existsSync(join(data, name, FILE))) : [];

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new JobError(
      'database',
      `The folder ${folder} cannot be made (${messageOf(error)}). Choose another with --data.`,
    );
  }
}

function removeFiles(folder: string): void {
  for (const name of [FILE, `${FILE}-wal`, `${FILE}-shm`, 'crawl.lock', COOKIE_FILE])
    rmSync(join(folder, name), { force: true });
  // Whatever else the user keeps there stays.
  if (!readdirSync(folder).length) rmdirSync(folder);
}

/** It refuses with `busy` while another process crawls the collection. */
export function destroySqlite(folder: string): void {
  const lock = crawlLock(databaseFile(folder), 'Stop it first.');
  lock.take();
  lock.release();
  removeFiles(folder);
}

/** Reads go through a connection of this thread, and never wait for a write. Returns nothing if there is no collection. */
export async function openSqlite(folder: string, create: boolean): Promise<Backend | undefined> {
  const file = databaseFile(folder);
  const writer = new WriterClient(file);
  if (!existsSync(file)) {
    if (!create) return;
    makeFolder(folder);
    await writer.call('thread', 'open');
  }
  const connection = new Connection(file);
  const inodeNow = () => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
  const inode = inodeNow();
  const close = async (): Promise<void> => {
    connection.close();
    await writer.close();
  };

  let format: number;
  try {
    format = sqliteFormat(connection);
    refuseNewer(format, file);
  } catch (error) {
    await close();
    throw error;
  }
  const upgrade = async (): Promise<void> => {
    if (format === FORMAT) return;
    await writer.call('thread', 'open');
    connection.reloadSchema();
    format = FORMAT;
  };
  const ready = upgrade();
  // A process that was killed while making the file left it empty.
  if (format === 0) await ready;
  else ready.catch(() => {});

  return {
    reading: sqliteDatabase(connection),
    source: { file },
    writer: (name) => writer.role(name),
    ready,
    isUpgrading: () => format < FORMAT,
    isOrphaned: () => inodeNow() !== inode,
    // If this fails, the first write tries again and reports the failure.
    warmUp: () => void writer.call('thread', 'open').catch(() => {}),
    close,
    async destroy() {
      await writer.call('thread', 'lock');
      await close();
      removeFiles(folder);
    },
  };
}
