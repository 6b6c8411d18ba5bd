import type { Db, Schema } from '../db/index.js';
import { postgresIndex } from './postgres-index.js';
import { sqliteIndex } from './sqlite-index.js';
import type { TextIndex } from './text-index.js';

export const textIndexOf = (db: Db): TextIndex => (db.dialect === 'sqlite' ? sqliteIndex : postgresIndex);

export const searchSchema: Schema = {
  create: (db) => textIndexOf(db).create(db),
  migrations: {
    3: async (db) => db.dialect === 'postgres' && db.schema.alterTable('words').renameColumn('seq', 'number').execute(),
  },
};
