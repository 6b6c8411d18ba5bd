import { sql } from 'kysely';
import { defineTable, type Table } from '../db/index.js';
import { type DocumentBody, Flag, type HostRecord, type UrlRecord, type VisitRecord } from '../model/index.js';
import { HAS_FAILED, HAS_PENDING, hasFlag, IS_TROUBLED, UNCOMMON_OUTCOME } from './conditions.js';

declare module '../db/index.js' {
  interface Tables {
    urls: UrlRecord;
    hosts: HostRecord;
    visits: VisitRecord & { urlId: number; slot: number };
    history: RoundResult;
    documents: Omit<DocumentRow, keyof DocumentBody> & { body: Uint8Array };
    tombstones: Pick<DocumentRow, 'seq' | 'firstSeq' | 'id' | 'url' | 'batch'>;
  }
}

/** What the URL report shows of a URL for one round. */
export type RoundResult = Pick<
  UrlRecord,
  | 'round'
  | 'id'
  | 'flags'
  | 'hops'
  | 'outcome'
  | 'detail'
  | 'visitedAt'
  | 'tries'
  | 'status'
  | 'characters'
  | 'crawlDelay'
  | 'target'
  | 'redirects'
  | 'documents'
>;

/** A stored document, as `withBody` gives it. */
export interface DocumentRow extends DocumentBody {
  /** Its position in the change feed, which moves with every change. */
  seq: number;
  /**
   * The position at which its id entered the feed, so a reader that is not yet there cannot hold it. It is null for an id
   * from format 2. That promised that no cursor expires, so the tombstone of such an id is never pruned.
   */
  firstSeq: number | null;
  /** Its id for other tables, which stays the same until it is deleted. */
  number: number;
  /** Its Doc ID, which users see. */
  id: string;
  urlId: number;
  /** The changes of one atomic group share this number. */
  batch: number | null;
  changedAt: number;
  /** The length of its title, details, text and Markdown before compression. Batches are sized by it. */
  size: number;
  url: string;
  title: string;

  /** How it divides into passages. */
  cut: string | null;
}

const notNull = (...on: (keyof UrlRecord)[]) => ({ on, where: sql`${sql.ref(on[0] as string)} IS NOT NULL` });

export const URLS = defineTable(
  'urls',
  {
    id: 'integer',
    key: 'text',
    host: 'text',
    flags: 'integer',
    hops: 'integer',
    parentId: 'integer?',
    discoveredAt: 'integer',
    round: 'integer',
    outcome: 'text',
    lane: 'integer?',
    queueOrder: 'integer',
    queueVersion: 'integer',
    chain: 'integer',
    dueAt: 'integer?',
    visits: 'integer',
    visitedAt: 'integer?',
    fetchedAt: 'integer?',
    changedAt: 'integer?',
    tries: 'integer',
    failures: 'integer',
    status: 'integer?',
    contentType: 'text?',
    language: 'text?',
    bytes: 'integer?',
    characters: 'integer?',
    crawlDelay: 'integer?',
    url: 'text',
    detail: 'text?',
    etag: 'text?',
    lastModified: 'text?',
    lastmod: 'integer?',
    sourceHash: 'text?',
    contentHash: 'text?',
    target: 'text?',
    redirects: 'integer',
    documents: 'integer',
    heldAt: 'integer?',
    vseKey: 'text?',
    changeScore: 'real',
    watched: 'integer',
    fingerprint: 'text?',
    lookupKey: 'integer?',
    hold: 'text?',
    replyHash: 'text?',
    sitemapId: 'integer?',
    unlinkedAt: 'integer?',
  },
  {
    key: ['id'],
    immutable: ['key'],
    clearedOnReset: true,
    indexes: {
      urls_key: { on: ['key'], unique: true },
      urls_queue: { on: ['host', 'lane', 'queueOrder', 'id'], where: sql`lane IS NOT NULL` },
      urls_due: notNull('dueAt'),
      urls_target: notNull('target'),
      urls_failed: { on: ['host'], where: HAS_FAILED },
      urls_seeds: { on: ['id'], where: hasFlag(Flag.seed) },
      urls_held: { on: ['id'], where: sql`"heldAt" IS NOT NULL` },
      urls_holds: { on: ['host', 'id'], where: sql`hold IS NOT NULL` },
      urls_lookup: notNull('lookupKey'),
      urls_vse: { ...notNull('vseKey'), longValues: true },
      urls_outcome: { on: ['outcome', 'id'], where: UNCOMMON_OUTCOME },
    },
  },
);

const SET_BEFORE_A_VISIT =
  'id key url host flags hops parentId discoveredAt round outcome detail lane queueOrder queueVersion chain lastmod sitemapId vseKey'.split(
    ' ',
  );
/** Most rows are written only once, before any visit, and leaving out the empty columns makes that much cheaper. */
export const UNVISITED_URLS: Table<'urls'> = {
  name: 'urls',
  columns: URLS.columns.filter(({ name }) => SET_BEFORE_A_VISIT.includes(name)),
};

export const HOSTS = defineTable(
  'hosts',
  {
    name: 'text',
    pending: 'integer',
    forced: 'integer',
    enqueued: 'integer',
    pass: 'integer',
    revisit: 'integer',
    documents: 'integer',
    nextAt: 'integer',
    owner: 'text?',
    leaseToken: 'integer',
    health: 'text',
    reason: 'text?',
    setbacks: 'integer',
    waited: 'integer',
    abandoned: 'integer',
    gap: 'integer?',
    session: 'integer',
    sessionUrls: 'integer',
    lastmodScore: 'integer',
  },
  {
    key: ['name'],
    clustered: true,
    clearedOnReset: true,
    indexes: {
      hosts_free: { on: ['nextAt'], where: sql`${HAS_PENDING} AND owner IS NULL` },
      hosts_owned: { on: ['owner'], where: sql`owner IS NOT NULL` },
      hosts_busiest: { on: ['abandoned', 'pending'], where: HAS_PENDING },
      hosts_slowest: { on: [sql`(pending * gap)`], where: sql`${HAS_PENDING} AND gap IS NOT NULL` },
      hosts_troubled: { on: ['name'], where: IS_TROUBLED },
    },
  },
);

/** The last few visits of each URL. They take the slots in rotation. */
export const VISITS = defineTable(
  'visits',
  {
    urlId: 'integer',
    slot: 'integer',
    at: 'integer',
    round: 'integer',
    outcome: 'text',
    status: 'integer?',
    tries: 'integer',
    detail: 'text?',
    changed: 'integer',
  },
  { key: ['urlId', 'slot'], clustered: true, clearedOnReset: true },
);

/** Each URL as an earlier round left it, for the report. */
export const HISTORY: Table<'history'> = {
  name: 'history',
  columns: URLS.columns.filter(({ name }) =>
    'round id flags hops outcome detail visitedAt tries status characters crawlDelay target redirects documents'
      .split(' ')
      .includes(name),
  ),
  key: ['round', 'id'],
  clustered: true,
  clearedOnReset: true,
};

export const DOCUMENTS = defineTable(
  'documents',
  {
    seq: 'integer',
    firstSeq: 'integer?',
    number: 'integer',
    id: 'text',
    urlId: 'integer',
    batch: 'integer?',
    changedAt: 'integer',
    size: 'integer',
    url: 'text',
    title: 'text',
    cut: 'text?',
    body: 'blob',
  },
  {
    key: ['seq'],
    indexes: { documents_id: { on: ['id'], unique: true }, documents_number: { on: ['number'], unique: true } },
  },
);

export const TOMBSTONES = defineTable(
  'tombstones',
  { seq: 'integer', id: 'text', url: 'text', batch: 'integer?', firstSeq: 'integer?' },
  { key: ['seq'], indexes: { tombstones_id: { on: ['id'], unique: true } } },
);
