import type { Table } from '../db/database.js';
import type { HostRecord, UrlRecord } from '../model/index.js';

export const blankUrl = (): UrlRecord => ({
  id: 0,
  key: '',
  url: '',
  host: '',
  flags: 0,
  hops: 0,
  parentId: null,
  discoveredAt: 0,
  round: 0,
  outcome: 'pending',
  detail: null,
  lane: null,
  turn: 0,
  stamp: 0,
  chain: 0,
  dueAt: null,
  visits: 0,
  visitedAt: null,
  fetchedAt: null,
  changedAt: null,
  tries: 0,
  failures: 0,
  status: null,
  contentType: null,
  language: null,
  bytes: null,
  characters: null,
  crawlDelay: null,
  etag: null,
  lastModified: null,
  lastmod: null,
  sourceHash: null,
  contentHash: null,
  target: null,
  redirects: 0,
  documents: 0,
  fingerprint: null,
  lookupKey: null,
  hold: null,
  heldAt: null,
  vseKey: null,
  changeScore: 0,
  watched: 0,
});

export const blankHost = (name: string, now: number): HostRecord => ({
  name,
  pending: 0,
  forced: 0,
  enqueued: 0,
  pass: 0,
  revisit: 0,
  documents: 0,
  nextAt: now,
  owner: null,
  token: 0,
  health: 'ok',
  reason: null,
  setbacks: 0,
  waited: 0,
  abandoned: 0,
  gap: null,
  session: 0,
  sessionUrls: 0,
});

export const URLS: Table = { name: 'urls', columns: Object.keys(blankUrl()), key: ['id'] };
/** All that a record holds before its first visit. Most rows are written only like this. */
export const UNVISITED_URLS: Table = {
  name: 'urls',
  columns:
    'id key url host flags hops parentId discoveredAt round outcome detail lane turn stamp chain lastmod vseKey'.split(
      ' ',
    ),
};
export const HOSTS: Table = { name: 'hosts', columns: Object.keys(blankHost('', 0)), key: ['name'] };
export const VISITS: Table = {
  name: 'visits',
  columns: ['urlId', 'slot', 'at', 'round', 'outcome', 'status', 'tries', 'detail', 'changed'],
  key: ['urlId', 'slot'],
};
export const HISTORY: Table = {
  name: 'history',
  columns:
    'round id flags hops outcome detail visitedAt tries status characters crawlDelay target redirects documents'.split(
      ' ',
    ),
  key: ['round', 'id'],
};
export const ROOTS: Table = { name: 'roots', columns: ['root'] };
