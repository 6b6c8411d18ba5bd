// Behind a pooler in transaction mode, all collections and other programs take turns on the same server sessions.

import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Connections } from '../src/db/postgres/connections.js';
import { postgresCollections } from '../src/db/postgres/schema.js';
import { push, StandIn } from './store-contract/stand-in.js';
import { commandsOn } from './support/command.js';
import { scratchFolder } from './support/scratch-files.js';
import { hasService } from './support/services.js';
import { startPgBouncer } from './support/services-pgbouncer.js';
import { postgresForSuite, query } from './support/services-postgres.js';
import { startSite, tree } from './support/site.js';
import { postgresStore, rowsOf, searchIn } from './support/stores.js';

const SESSION_STATE = `
  SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
  UNION ALL SELECT name FROM pg_prepared_statements
  UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
  UNION ALL SELECT nspname FROM pg_namespace WHERE oid = pg_my_temp_schema()`;

describe.skipIf(!hasService('postgres') || !hasService('pgbouncer'))('behind PgBouncer', () => {
  const server = postgresForSuite();

  async function startPool(size: number) {
    const direct = await server.createDatabase();
    const pooler = await startPgBouncer(direct, size);
    onTestFinished(pooler.close);
    return { direct, url: pooler.url };
  }

  async function open(url: string, name: string) {
    const store = await postgresStore(url, name);
    onTestFinished(() => store.close());
    return store;
  }

  it.each([1, 2])('crawls, searches, copies and removes collections through a pool of %i', async (size) => {
    const { url } = await startPool(size);
    const names = ['ash', 'Birch.2', 'cedar'];
    const sites = await Promise.all(names.map((_, i) => startSite(tree(30, { name: `site${i}` }))));
    const on = names.map((name) => commandsOn(['--database', url, '--collection', name]));
    const local = commandsOn(['--data', scratchFolder(), '--collection', 'cedar']);
    await Promise.all([
      on[0].crawl(sites[0].url()),
      on[1].crawl(sites[1].url()),
      local.crawl(sites[2].url()).then(() => local.text('copy', '--database', url)),
    ]);
    const stores = await Promise.all(names.map((name) => open(url, name)));
    async function expectOwn(i: number) {
      const { documents } = stores[i];
      const origins = (await documents.page('', 100)).map((document) => new URL(document.url).origin);
      expect(origins).toEqual(Array(30).fill(sites[i].origin));
      const found = await Promise.all(names.map((_, n) => searchIn(stores[i], `page7ofsite${n}`)));
      expect(found.map(({ total }) => total)).toEqual(names.map((_, n) => Number(n === i)));
    }
    await Promise.all([0, 1, 2].map(expectOwn));

    await stores[1].control.vacuum();
    await stores[0].control.reset();
    await stores[0].destroy();
    await Promise.all([1, 2].map(expectOwn));
    expect(await postgresCollections(url)).toEqual(['Birch.2', 'cedar']);
    expect(await query(url, SESSION_STATE)).toEqual([]);
  });

  it('is not misled by what another program has left in the session', async () => {
    const { url } = await startPool(1);
    const [own, other] = [new StandIn(await open(url, 'own')), new StandIn(await open(url, 'other'))];
    for (const crawler of [own, other]) await crawler.configure().then(() => crawler.join());
    await query(url, 'SET search_path = seine_other; CREATE TEMP TABLE documents (LIKE seine_other.documents)');
    await own.enqueue(push('/a', 'apple'));
    expect([await own.texts(), await other.texts()]).toEqual([{ '/a': 'apple' }, {}]);
    expect(await query(url, 'SELECT seq FROM seine_own.documents')).toEqual([{ seq: '1' }]);
  });

  it('takes a lost server connection for an outage, and an unknown database for a mistake', async () => {
    const { url, direct } = await startPool(1);
    const connections = new Connections(url, 'public');
    onTestFinished(() => connections.close());
    const lost = connections.transaction(async ({ db }) => {
      const [{ pid }] = await rowsOf(db, 'SELECT pg_backend_pid() AS pid');
      await query(direct, `SELECT pg_terminate_backend(${pid}, 10000)`);
      await rowsOf(db, 'SELECT 1');
    });
    await expect(lost).rejects.toMatchObject({ code: 'unavailable' });
    expect(await rowsOf(connections.db, 'SELECT 1 AS n')).toEqual([{ n: 1 }]);
    await expect(postgresStore(`${url}_absent`, 'docs')).rejects.toMatchObject({ code: 'database' });
  });

  it('takes a pooler that is full of clients for an outage', async () => {
    const { url } = await startPool(1);
    const clients = Array.from({ length: 100 }, () => new pg.Client(url).on('error', () => {}));
    onTestFinished(() => Promise.all(clients.map((client) => client.end())));
    for (const client of clients) await client.connect();
    await expect(postgresStore(url, 'docs')).rejects.toMatchObject({ code: 'unavailable' });
  });
});
