import type { Configuration } from '../app/store/store.js';
import type { Sql } from '../db/database.js';
import { FORMAT } from '../db/migrations.js';
import { type CrawlState, newCrawlState, newPeriod, type Period, VERSION } from '../model/index.js';

/* What is stored as JSON. A counter or setting that its writer did not have yet is read as zero, or as its default. */

export async function readMeta<T>(sql: Sql, name: string): Promise<T | undefined> {
  const [row] = await sql.all<{ value: string }>('SELECT value FROM meta WHERE name = ?', name);
  return row && (JSON.parse(row.value) as T);
}

export const writeMeta = (sql: Sql, name: string, value: unknown): Promise<void> =>
  sql.put({ name: 'meta', columns: ['name', 'value'], key: ['name'] }, [{ name, value: JSON.stringify(value) }]);

function filledIn<T extends object>(stored: T, blank: T): T {
  for (const name in blank) {
    const [value, empty] = [stored[name], blank[name]];
    if (value === undefined) stored[name] = empty;
    else if (value && empty && typeof empty === 'object') filledIn(value as object, empty);
  }
  return stored;
}

export const parseState = (json: string): CrawlState => filledIn(JSON.parse(json), newCrawlState('', 0));
export const parsePeriod = (json: string): Period => filledIn(JSON.parse(json), newPeriod(0, 0));

export async function readState(sql: Sql): Promise<CrawlState> {
  const [row] = await sql.all<{ value: string }>(`SELECT value FROM meta WHERE name = 'state'`);
  return parseState(row?.value ?? '');
}

/** A new setting comes with a new format, which may be before the version changes. */
const WRITER = `${VERSION} format ${FORMAT}`;

export const writeConfiguration = (sql: Sql, configuration: Configuration): Promise<void> =>
  writeMeta(sql, 'configuration', { ...configuration, version: WRITER });

export async function readConfiguration(sql: Sql): Promise<Configuration | undefined> {
  const stored = await readMeta<Configuration & { version?: string }>(sql, 'configuration');
  if (!stored) return;
  const { version, ...configuration } = stored;
  if (version === WRITER) return configuration;
  // The schema is slow to load, and the writer thread has no other use for it.
  const { settingsSchema } = await import('../settings/index.js');
  const agentVersion = configuration.input.agentVersion ?? VERSION;
  return { ...configuration, settings: { ...settingsSchema.parse({}), ...configuration.settings, agentVersion } };
}
