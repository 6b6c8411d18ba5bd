import { isDeepStrictEqual } from 'node:util';
import { readConfiguration, readMeta, writeConfiguration, writeMeta } from '../../catalog/meta.js';
import type { Transact } from '../../catalog/transaction.js';
import type { Database, Sql } from '../../db/database.js';
import type { Secrets } from '../store/store.js';

const readSourceKey = async (sql: Sql): Promise<string | null> => (await readMeta<string>(sql, 'sourceToken')) ?? null;

/** A sink keeps its position and its rejections. If the new name has its own already, those stand. */
async function renameOutlet(sql: Sql, from: string, to: string): Promise<void> {
  if ((await sql.all('SELECT name FROM outlets WHERE name = ?', to)).length) {
    await sql.run('DELETE FROM outlets WHERE name = ?', from);
    await sql.run('DELETE FROM rejections WHERE outlet = ?', from);
  } else {
    await sql.run('UPDATE outlets SET name = ? WHERE name = ?', to, from);
    await sql.run('UPDATE rejections SET outlet = ? WHERE outlet = ?', to, from);
  }
}

export const createSecrets = (database: Database, transact: Transact): Secrets => ({
  sourceKey: () => readSourceKey(database.sql),

  replace: (before, after) =>
    database.erasing(['meta', 'outlets', 'rejections'], () =>
      transact(async ({ commit: { sql } }) => {
        if (isDeepStrictEqual(await readConfiguration(sql), before.configuration))
          await writeConfiguration(sql, after.configuration);
        if (after.sourceKey && (await readSourceKey(sql)) === before.sourceKey)
          await writeMeta(sql, 'sourceToken', after.sourceKey);
        for (const [i, name] of before.outlets.entries()) {
          const masked = after.outlets[i] ?? name;
          if (masked !== name) await renameOutlet(sql, name, masked);
        }
      }),
    ),
});
