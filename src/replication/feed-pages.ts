import { contentOf, type DocumentRow } from '../catalog/document-writes.js';
import { parseState, readState } from '../catalog/meta.js';
import type { Sql } from '../db/database.js';
import type { CrawlState } from '../model/index.js';
import type { CopiedRecord, FeedEntry, FeedMark, FeedPage } from './protocol.js';

const MAX_ENTRIES = 1000;
const MAX_CHARACTERS = 4_000_000;

interface Listed {
  seq: number;
  id: string;
  batch: number | null;
  /** Both are null for a deletion. */
  size: number | null;
  changedAt: number | null;
}

const NONE = 'CAST(NULL AS INTEGER)';
const UPSERTS = 'SELECT seq, id, batch, size, changedAt FROM documents';
const DELETES = `SELECT seq, id, batch, ${NONE} AS size, ${NONE} AS changedAt FROM tombstones`;

const anchorOf = ({ id, changedAt }: Listed): string => `${id}.${changedAt ?? 0}`;

/** The entry at a mark is either still there, or was replaced by a later one of the same document. */
async function isInHistory(sql: Sql, { sourceId, position, anchor }: FeedMark): Promise<boolean> {
  if (sourceId !== (await readState(sql)).id) return false;
  if (!position) return true;
  const [id = ''] = anchor.split('.');
  const [entry] = await sql.all<Listed>(`${UPSERTS} WHERE id = ? UNION ALL ${DELETES} WHERE id = ?`, id, id);
  return entry !== undefined && (entry.seq > position || (entry.seq === position && anchorOf(entry) === anchor));
}

/** One statement, so that the entries and the counters are those of one commit. */
async function list(sql: Sql, after: number): Promise<{ state: CrawlState; listed: Listed[] }> {
  const [first, ...listed] = await sql.all<Listed>(
    `SELECT * FROM (${UPSERTS} WHERE seq > ? ORDER BY seq LIMIT ${MAX_ENTRIES}) AS upserts
     UNION ALL SELECT * FROM (${DELETES} WHERE seq > ? ORDER BY seq LIMIT ${MAX_ENTRIES}) AS deletes
     UNION ALL SELECT 0, value, ${NONE}, ${NONE}, ${NONE} FROM meta WHERE name = 'state'
     ORDER BY seq LIMIT ${MAX_ENTRIES + 1}`,
    after,
    after,
  );
  return { state: parseState(first?.id ?? ''), listed };
}

/** As many of the first rows as are worth holding in memory at once, and never none. */
export function withinSize<Row extends { size: number | null }>(rows: Row[]): Row[] {
  let characters = 0;
  return rows.filter(({ size }, i) => {
    characters += size ?? 0;
    return i === 0 || characters <= MAX_CHARACTERS;
  });
}

/** The change feed is compacted, so reading it from the beginning gives a snapshot, and reading on follows it. */
export async function readFeedPage(sql: Sql, from: FeedMark | null): Promise<FeedPage> {
  const mark = from && (await isInHistory(sql, from)) ? from : null;
  const { state, listed } = await list(sql, mark?.position ?? 0);
  const taken = withinSize(listed);
  const rows = await sql.all<DocumentRow & CopiedRecord>(
    `SELECT d.*, u.key, u.flags, u.hops, u.fetchedAt, u.bytes, u.characters, u.sourceHash, u.contentHash, u.vseKey
     FROM documents d CROSS JOIN urls u WHERE d.seq IN ? AND u.id = d.urlId`,
    taken.map(({ seq }) => seq),
  );
  const bySeq = new Map(rows.map((row) => [row.seq, row]));
  const entries = taken.flatMap(({ seq, id, batch, size }): FeedEntry[] => {
    if (size === null) return [{ seq, id, batch, document: null }];
    const row = bySeq.get(seq);
    // It has changed again since, and is left to its later entry.
    if (!row) return [];
    const { url, changedAt, key, flags, hops, fetchedAt, bytes, characters, sourceHash, contentHash, vseKey } = row;
    const record = { key, flags, hops, fetchedAt, bytes, characters, sourceHash, contentHash, vseKey };
    return [{ seq, id, batch, document: { url, changedAt, content: contentOf(row), record } }];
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
    transformed: state.transform !== null,
  };
}
