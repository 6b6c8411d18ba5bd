import { hash } from 'node:crypto';
import type { OpenCollection } from '../crawl/index.js';
import { checkCount, UsageError } from '../model/index.js';
import { enqueueReports, intakeWriter } from './intake.js';
import type { AuditEntry } from './items.js';
import { expireOverdueGroups } from './status.js';

const entryView = ({ at, node, subject, originator, enqueueId, state, siphoned, detail }: AuditEntry) => ({
  time: new Date(at).toISOString(),
  node,
  subject,
  originator,
  'enqueue-id': enqueueId,
  state,
  siphoned,
  message: detail,
});

/** Entries are numbered in commit order, so the last number and the filter identify exactly the entries that were read. */
async function tokenFor(collection: OpenCollection, throughId: number, originator: string | null): Promise<string> {
  const range = `${throughId}.${Buffer.from(originator ?? '').toString('base64url')}`;
  // A token that was cut short, or is another collection's, would purge what nobody has read.
  return `${range}.${hash('sha256', `${(await collection.state()).id} ${range}`).slice(0, 12)}`;
}

/** The oldest entries, of one originator or of all. If there are `more`, they are read once these have been purged. */
export async function readAuditLog(collection: OpenCollection, { originator = '', limit = 1000 } = {}) {
  const { store } = collection;
  await store.ready;
  await expireOverdueGroups(store, await store.reports.overview(), (await collection.configuration()).settings);
  const found = await enqueueReports(store.db).audit(originator || null, checkCount(limit, 'limit', 1, 10_000) + 1);
  const entries = found.slice(0, limit);
  const token = await tokenFor(collection, entries.at(-1)?.id ?? 0, originator || null);
  return { token, more: found.length > limit, entries: entries.map(entryView) };
}

/** Returns how many entries it removed. */
export async function purgeAuditLog(collection: OpenCollection, token: string): Promise<number> {
  const [through = '', encoded = ''] = token.split('.');
  const originator = Buffer.from(encoded, 'base64url').toString() || null;
  if (token !== (await tokenFor(collection, Number(through), originator)))
    throw new UsageError("token: it is not from this collection's audit log. Read the log to get one.", 'token');
  await collection.store.ready;
  return collection.store.use(intakeWriter).purgeAudit(Number(through), originator);
}

/** The text of the last crawl-state of this name that has been applied. */
export async function readCheckpoint(collection: OpenCollection, name: string): Promise<string | undefined> {
  await collection.store.ready;
  return enqueueReports(collection.store.db).checkpoint(name);
}
