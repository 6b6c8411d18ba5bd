import { z } from 'zod';
import { countFields } from '../../catalog/index.js';
import { messageOf } from '../../model/index.js';
import type { Collection } from '../collection.js';

export const COLLECTION_STATES = ['crawling', 'idle', 'stopped', 'read-only', 'following', 'failed'] as const;

/** A collection's entry in the list of collections. */
export const summarySchema = z
  .object({
    name: z.string(),
    state: z.enum(COLLECTION_STATES),
    complete: z.string().nullable().describe('Why its last round ended'),
    error: z.string().nullable().describe('What stopped its crawler'),
    seed: z.string().nullable().describe('Its first seed'),
    ...countFields('round', 'documents', 'urls', 'pending', 'errors'),
    pagesPerSecond: z.number(),
    incidents: z.int().describe('Open incidents'),
    held: z.int().describe('Documents that are kept as they were'),
  })
  .meta({ id: 'Summary' });

export type Summary = z.output<typeof summarySchema>;

export async function summarise(collection: Collection): Promise<Summary> {
  const status = await collection.status();
  const [source] = status['crawl-remote-status'];
  const whenStopped = status['read-only'] ?? (status.error === undefined ? 'stopped' : 'failed');
  return {
    name: collection.name,
    state: status['service-status'] === 'running' ? (status.idle ?? 'crawling') : source ? 'following' : whenStopped,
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
