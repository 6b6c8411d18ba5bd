import { sql } from 'kysely';
import { rowReader } from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import { QUEUED_COLUMNS, type QueuedUrl } from '../../model/index.js';
import type { LoadRequest } from './sync.js';

const readQueued = rowReader(QUEUED_COLUMNS);

/** Reads the next URLs of the requested hosts and lanes. */
export async function loadQueued(db: Db, requests: LoadRequest[]): Promise<QueuedUrl[]> {
  const queued = db.selectFrom('urls').select(QUEUED_COLUMNS).orderBy('queueOrder').orderBy('id').$castTo<QueuedUrl>();
  if (db.dialect === 'postgres') {
    // A query for each host would cost a round trip each.
    const ofHost = queued
      .where(sql<boolean>`host = wanted.host AND lane = wanted.lane AND id <> ALL(wanted."except")`)
      .limit(sql<number>`wanted.count`);
    const { rows } = await sql<QueuedUrl>`SELECT queued.* FROM json_to_recordset(${JSON.stringify(requests)})
      AS wanted (host text, lane bigint, count bigint, "except" bigint[]), LATERAL ${ofHost} AS queued`.execute(db);
    return rows;
  }
  const loads = requests.map(({ host, lane, count, except }) =>
    readQueued(db, queued.where('host', '=', host).where('lane', '=', lane).where('id', 'not in', except).limit(count)),
  );
  return (await Promise.all(loads)).flat() as QueuedUrl[];
}
