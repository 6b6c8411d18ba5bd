import { describe } from 'vitest';
import { scratchFolder } from './scratch-files.js';
import { hasService } from './services.js';
import { postgresForSuite } from './services-postgres.js';

export type NewPlace = () => Promise<{ flags: string[]; options: { data?: string; database?: string } }>;

/** Declares the same tests for SQLite and PostgreSQL. Each call of `newPlace` gives an empty place for collections. */
export function onBothDatabases(declare: (newPlace: NewPlace) => void): void {
  describe('SQLite', () =>
    declare(async () => {
      const data = scratchFolder();
      return { flags: ['--data', data], options: { data } };
    }));
  describe.skipIf(!hasService('postgres'))('PostgreSQL', () => {
    const server = postgresForSuite();
    declare(async () => {
      const database = await server.createDatabase();
      return { flags: ['--database', database], options: { database } };
    });
  });
}
