import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { afterAll, beforeAll } from 'vitest';
import { servicePath } from './services.js';
import { freePort, type Service, serverFolder, serverUser, startService } from './services-process.js';

export interface Postgres extends Service {
  /** Its data directory, where its configuration files are. */
  folder: string;
  /** Makes an empty database on this server, and returns its URL. */
  createDatabase(): Promise<string>;
}

/** Runs statements on a connection of their own, and returns the rows. */
export async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** A cluster of its own. `stop` is a fast shutdown, which drops every connection. */
export async function startPostgres(): Promise<Postgres> {
  const program = servicePath('postgres');
  const folder = serverFolder('postgres');
  const initdb = ['-D', folder, '-U', 'seine', '--auth=trust', '--encoding=UTF8', '--locale=C.UTF-8', '--no-sync'];
  await promisify(execFile)(join(dirname(program), 'initdb'), initdb, { ...serverUser(), cwd: folder });

  const port = await freePort();
  const urlOf = (database: string) => `postgres://seine@127.0.0.1:${port}/${database}`;
  const url = urlOf('postgres');
  const service = await startService({
    url,
    folder,
    // -F leaves out fsync, which guards only against a crash of the whole machine.
    command: [program, '-F', '-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', ''],
    stopSignal: 'SIGINT',
    ready: () => query(url, 'SELECT 1'),
  });

  let databases = 0;
  return {
    ...service,
    folder,
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
  };
}

/** One cluster for all tests of a `describe`. It starts before the first, so use it only in a test or a hook. */
export function postgresForSuite(): Postgres {
  const server: Partial<Postgres> = {};
  beforeAll(async () => void Object.assign(server, await startPostgres()));
  afterAll(() => server.close?.());
  return server as Postgres;
}
