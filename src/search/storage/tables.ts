import { randomUUID } from 'node:crypto';
import { type Db, defineTable } from '../../db/index.js';

declare module '../../db/index.js' {
  interface Tables {
    search_blocks: { id: number; bytes: Uint8Array };
    search_entries: { number: number; entry: number };
    search_deletions: { entry: number; version: number };
  }
}

/** The heads and blocks of all segments. */
export const BLOCKS = defineTable('search_blocks', { id: 'integer', bytes: 'blob' }, { key: ['id'] });
const BLOCKS_PER_SEGMENT = 2 ** 20;
export const headId = (segment: number): number => segment * BLOCKS_PER_SEGMENT;
export const blockId = (segment: number, block: number): number => headId(segment) + 1 + block;

/** The entry of each live document. */
export const ENTRIES = defineTable('search_entries', { number: 'integer', entry: 'integer' }, { key: ['number'] });

/** Entries that a segment still holds though their documents have gone or changed, with the version that did it. */
export const DELETIONS = defineTable(
  'search_deletions',
  { entry: 'integer', version: 'integer' },
  { key: ['entry'], indexes: { search_deletions_version: { on: ['version'] } } },
);

export interface SegmentInfo {
  /** No id is used twice, so whatever a reader has cached under one stays true. */
  id: number;
  firstEntry: number;
  lastEntry: number;
  documents: number;
  deleted: number;
  bytes: number;
}

/** The index as of one commit. */
export interface Manifest {
  /** A collection that is removed and made again has another. */
  id: string;
  version: number;
  lastSegment: number;
  lastEntry: number;
  /** In the order of their entries. */
  segments: SegmentInfo[];
  /** While the index is built from stored documents, those up to this number are done. Otherwise it is null. */
  builtThrough: number | null;
}

export const liveDocuments = ({ segments }: Manifest): number =>
  segments.reduce((sum, { documents, deleted }) => sum + documents - deleted, 0);

export const readManifest = async (db: Db): Promise<Manifest> =>
  (await db.readMeta<Manifest>('search')) ?? {
    id: randomUUID(),
    version: 0,
    lastSegment: 0,
    lastEntry: 0,
    segments: [],
    builtThrough: null,
  };

export const writeManifest = (db: Db, manifest: Manifest): Promise<void> =>
  db.writeMeta('search', { ...manifest, version: manifest.version + 1 });
