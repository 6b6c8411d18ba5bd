import { sql } from 'kysely';

import {
  type FeedRow,
  hasExpired,
  parseState,
  readState,
  sectionedContentOf,
  selectFeed,
  withinSize,
  withUrls,
} from '../catalog/index.js';
import { CREDENTIAL_HISTORY, transformState } from '../crawl/index.js';
import type { Db } from '../db/index.js';
import { type CrawlState, withBody } from '../model/index.js';
import type { FeedEntry, FeedMark, FeedPage } from './protocol.js';

const MAX_ENTRIES = 1000;

const anchorOf = ({ id, changedAt }: Pick<FeedRow, 'id' | 'changedAt'>): string => `${id}.${changedAt ?? 0}`;

/**
 * The entry at a mark is either still there, or was replaced by a later one of the same document. A follower that is
 * copying a snapshot passes behind the horizon, and its count of documents shows if it has missed a deletion there.
 */
async function isInHistory(db: Db, { sourceId, position, anchor }: FeedMark, hasCopy: boolean): Promise<boolean> {
  const state = await readState(db);
  if (sourceId !== state.id || (hasCopy && hasExpired(state, 'documents', position))) return false;
  if (!position) return true;
  const [id = ''] = anchor.split('.');
  const upsert = db.selectFrom('documents').select(['seq', 'id', 'changedAt']).where('id', '=', id);
  const deletion = db
    .selectFrom('tombstones')
    .select(['seq', 'id', sql.lit(0).as('changedAt')])
    .where('id', '=', id);
  const entry = await upsert.unionAll(deletion).executeTakeFirst();
  return entry !== undefined && (entry.seq > position || (entry.seq === position && anchorOf(entry) === anchor));
}

/** One statement, so that the entries, the counters and the credentials are those of one commit. */
async function list(db: Db, after: number): Promise<{ state: CrawlState; credentials: string[]; listed: FeedRow[] }> {
  const credentials = db.selectFrom('meta').select('value').where('name', '=', CREDENTIAL_HISTORY);
  const {
    rows: [first, ...listed],
  } = await sql<FeedRow>`SELECT * FROM ${selectFeed(db, after, MAX_ENTRIES)} AS feed
    UNION ALL SELECT 0, value, ${credentials}, NULL, NULL, NULL FROM meta WHERE name = 'state' ORDER BY seq`.execute(
    db,
  );
  return { state: parseState(first?.id ?? ''), credentials: JSON.parse(first?.url ?? '[]'), listed };
}

/** The change feed is compacted, so reading it from the beginning gives a snapshot, and reading on follows it. */
export async function readFeedPage(db: Db, from: FeedMark | null, hasCopy: boolean): Promise<FeedPage> {
  const mark = from && (await isInHistory(db, from, hasCopy)) ? from : null;
  const { state, credentials, listed } = await list(db, mark?.position ?? 0);
  const taken = withinSize(listed);
  const seqs = taken.map(({ seq }) => seq);
  const rows = await withUrls(db)
    .selectAll('documents')
    .select(['key', 'flags', 'hops', 'fetchedAt', 'bytes', 'characters', 'sourceHash', 'contentHash', 'vseKey'])
    .where('seq', 'in', seqs)
    .execute();
  const bySeq = new Map(rows.map((row) => [row.seq, row]));
  const entries = taken.flatMap(({ seq, id, batch, size }): FeedEntry[] => {
    if (size === null) return [{ seq, id, batch, document: null }];
    const row = bySeq.get(seq);
    // It has changed again since, and is left to its later entry.
    if (!row) return [];
    const { url, changedAt, key, flags, hops, fetchedAt, bytes, characters, sourceHash, contentHash, vseKey } = row;
    const record = { key, flags, hops, fetchedAt, bytes, characters, sourceHash, contentHash, vseKey };
    return [{ seq, id, batch, document: { url, changedAt, content: sectionedContentOf(withBody(row)), record } }];
  });
  const last = taken.at(-1);
  const whole = entries.length === listed.length && listed.length < MAX_ENTRIES;
  return {
    entries,
    restarted: from !== mark,
    next: {
      sourceId: state.id,
      position: 0,
      anchor: '',
      ...mark,
      ...(last && { position: last.seq, anchor: anchorOf(last) }),
    },
    head: state.last.change,
    documents: whole ? state.counts.documents : null,
    transformed: transformState(state).transform !== null,
    credentials,
  };
}
