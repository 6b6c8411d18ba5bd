import { sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import type { Pass } from './state.js';

const PAGE = 200;

/** No index leads from a host to its URLs, but the keys of each origin lie together. */
function hasRecords(db: Db, host: string): Promise<boolean> {
  const starts = ['http', 'https', 'sitemap:http', 'sitemap:https'].map((scheme) => `${scheme}://${host}`);
  const ranges = starts.map((start) => sql`SELECT 1 FROM urls WHERE key >= ${`${start}/`} AND key < ${`${start}0`}`);
  return db.exists(sql`(${sql.join(ranges, sql` UNION ALL `)})`);
}

/** Forgets the hosts that have no URL left, with their robots.txt files and templates. */
export async function pruneHosts({ db }: CommitBatch, pass: Pass): Promise<boolean> {
  const hosts = await db
    .selectFrom('hosts')
    .select(['name', 'pending', 'documents', 'owner'])
    .where('name', '>', pass.afterName)
    .orderBy('name')
    .limit(PAGE)
    .execute();
  const names: string[] = [];
  for (const { name, pending, documents, owner } of hosts)
    if (!pending && !documents && owner === null && !(await hasRecords(db, name))) names.push(name);
  const origins = names.flatMap((name) => [`http://${name}`, `https://${name}`]);
  await db.deleteFrom('hosts').where('name', 'in', names).execute();
  await db.deleteFrom('robots').where('origin', 'in', origins).execute();
  await db.deleteFrom('templates').where('host', 'in', names).execute();
  pass.afterName = hosts.at(-1)?.name ?? '';
  return hosts.length === PAGE;
}
