import { messageOf } from '../../model/index.js';
import type { Collection } from '../collection.js';

export const COLLECTION_STATES = ['crawling', 'idle', 'stopped', 'read-only', 'following', 'failed'] as const;

/** A collection's line in a list. */
export interface Summary {
  name: string;
  state: (typeof COLLECTION_STATES)[number];
  /** Why its last round ended, and what stopped its crawler. */
  complete: string | null;
  error: string | null;
  /** Its first seed. */
  seed: string | null;
  round: number;
  documents: number;
  urls: number;
  pending: number;
  errors: number;
  /** Open incidents, and the documents that are kept as they were. */
  incidents: number;
  held: number;
  pagesPerSecond: number;
}

export async function summarise(collection: Collection): Promise<Summary> {
  const status = await collection.status();
  const [source] = status['crawl-remote-status'];
  const atRest = status['read-only'] ?? (status.error === undefined ? 'stopped' : 'failed');
  return {
    name: collection.name,
    state: status['service-status'] === 'running' ? (status.idle ?? 'crawling') : source ? 'following' : atRest,
    complete: status.complete ?? null,
    error: (source ?? status).error ?? null,
    seed: (await collection.configuration()).settings.seeds[0] ?? null,
    round: status.round,
    documents: status['n-documents'],
    urls: status['n-input'],
    pending: status['n-pending'],
    errors: status['n-errors'],
    incidents: status['n-incidents'],
    held: status['n-held-deletions'],
    pagesPerSecond: status['pages-per-second'],
  };
}

export const unreadableSummary = (name: string, error: unknown): Summary => ({
  name,
  state: 'failed',
  complete: null,
  error: messageOf(error),
  seed: null,
  round: 0,
  documents: 0,
  urls: 0,
  pending: 0,
  errors: 0,
  incidents: 0,
  held: 0,
  pagesPerSecond: 0,
});
