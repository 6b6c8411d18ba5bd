// One set of cases, run against both databases.

import { join } from 'node:path';
import { describe } from 'vitest';
import { databaseFile } from '../src/app/store/open-sqlite.js';
import { Connections } from '../src/db/postgres/connections.js';
import { Connection } from '../src/db/sqlite/connection.js';
import { controlCases } from './store-contract/control-cases.js';
import { enqueueCases } from './store-contract/enqueue-cases.js';
import { feedCases } from './store-contract/feed-cases.js';
import { formatCases } from './store-contract/format-cases.js';
import { passageCases } from './store-contract/passage-cases.js';
import { changeCases } from './store-contract/search/change-cases.js';
import { queryCases } from './store-contract/search/query-cases.js';
import { rankingCases } from './store-contract/search/ranking-cases.js';
import { starter } from './store-contract/stand-in.js';
import { visitCases } from './store-contract/visit-cases.js';
import { scratchFolder } from './support/scratch-files.js';
import { hasService } from './support/services.js';
import { postgresForSuite } from './support/services-postgres.js';
import { postgresStore, rowsOf, sqliteStore } from './support/stores.js';

function contract(open, backdoor) {
  const start = starter(open);
  describe('visits', () => visitCases(start));
  describe('control', () => controlCases(start));
  describe('enqueue', () => enqueueCases(start));
  describe('feed', () => feedCases(start));
  describe('format', () => formatCases(start, backdoor));
  describe('passages', () => passageCases(start));
  describe('search queries', () => queryCases(start));
  describe('search ranking', () => rankingCases(start));
  describe('search changes', () => changeCases(start));
}

describe('SQLite', () => {
  let folder: string;
  async function query(text: string) {
    const connection = new Connection(databaseFile(folder));
    return rowsOf(connection.db, text).finally(() => connection.close());
  }
  const open = () => {
    folder = join(scratchFolder(), 'pages');
    return sqliteStore(folder);
  };
  contract(open, { query, setFormat: (format) => query(`PRAGMA user_version = ${format}`) });
});

describe.skipIf(!hasService('postgres'))('PostgreSQL', () => {
  const server = postgresForSuite();
  let collections = 0;
  async function query(text: string) {
    const connections = new Connections(server.url, `seine_Pages-${collections}`);
    return rowsOf(connections.db, text).finally(() => connections.close());
  }
  const setFormat = (format) => query(`UPDATE meta SET value = '${format}' WHERE name = 'format'`);
  contract(() => postgresStore(server.url, `Pages-${++collections}`), { query, setFormat });
});
