import { sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import { isWebUrl, type UrlRecord } from '../../model/index.js';
import { familyNames, familyOf } from '../../policy/index.js';
import { trapCounts } from '../traps/family-table.js';
import type { Pass } from './state.js';

const PAGE = 2000;

export async function noteFamiliesInUse({ db, now }: CommitBatch, records: UrlRecord[]): Promise<void> {
  const namesByHost = new Map<string, Set<string>>();
  for (const { key, host } of records) {
    const family = isWebUrl(key) ? familyOf(key) : undefined;
    if (!family) continue;
    const names = namesByHost.get(host) ?? new Set();
    for (const name of familyNames(family)) names.add(name);
    namesByHost.set(host, names);
  }
  // Most hosts that are only linked to have no families, and are spared a statement.
  const hosts = db
    .selectFrom('hosts')
    .select('name')
    .where('name', 'in', [...namesByHost.keys()]);
  for (const { name: host } of await hosts.execute()) {
    const names = [...(namesByHost.get(host) ?? [])];
    await db.updateTable('families').set({ usedAt: now }).where('host', '=', host).where('name', 'in', names).execute();
  }
}

/** Forgets the families of which this pass has met no URL. */
export async function pruneFamilies({ db, state }: CommitBatch, { startedAt }: Pass): Promise<boolean> {
  const unused = db.selectFrom('families').select(['host', 'name']).where('usedAt', '<', startedAt).limit(PAGE);
  const gone = await db
    .deleteFrom('families')
    .where(sql<boolean>`(host, name) IN ${unused}`)
    .returning('watch')
    .execute();
  trapCounts(state).watchedFamilies -= gone.filter(({ watch }) => watch).length;
  return gone.length === PAGE;
}
