import { z } from 'zod';
import { CONTINUATION_LEVEL, MAX_URL_LENGTH, type SectionedContent } from '../model/index.js';

const count = z.int().min(0);
const text = z.string().nullable();

const storedSections = z.array(z.tuple([count.min(1).max(CONTINUATION_LEVEL), z.string(), text, count, count]));

function areSections(json: string): boolean {
  try {
    return storedSections.safeParse(JSON.parse(json)).success;
  } catch {
    return false;
  }
}

/** Content is checked only for what the store relies on, since a program's transform may have shaped it. */
const content = z.looseObject({
  title: z.string(),
  text: z.string(),
  markdown: z.string(),
  contentType: z.string(),
  language: text.optional(),
  sections: z.string().refine(areSections).optional(),
}) as z.ZodType as z.ZodType<SectionedContent>;

/** What a follower keeps of a URL's record, so that it can take over from its source. */
const record = z.object({
  key: z.string().max(MAX_URL_LENGTH + 25),
  flags: count,
  hops: count,
  fetchedAt: count.nullable(),
  bytes: count.nullable(),
  characters: count.nullable(),
  sourceHash: text,
  contentHash: text,
  vseKey: text,
});

const entry = z.object({
  seq: count.min(1),
  id: z.string().regex(/^[\da-f]{24}(-\d{1,9})?$/),
  /** Its atomic group. */
  batch: count.nullable(),
  /** Null for a deletion. */
  document: z.object({ url: z.string(), changedAt: count.max(8.64e15), content, record }).nullable(),
});

/** A place in a source's change feed. */
export const feedMarkSchema = z.object({
  /** A collection that is made again under the same name has another id. */
  sourceId: z.string().max(100),
  position: count,
  /** Names the entry at that position, so that a source can tell if its history has been rewritten since. */
  anchor: z.string().max(100),
});

export const feedPageSchema = z.object({
  entries: z.array(entry),
  /** The mark that was asked for is not in this source's history, so the page starts from the beginning. */
  restarted: z.boolean(),
  next: feedMarkSchema,
  head: count,
  /** The source's number of documents, if all that has been read up to `next` is one committed state of the source. */
  documents: count.nullable(),
  /** The source's pages pass through a transform, so a follower that takes over needs it too. */
  transformed: z.boolean().optional(),
  /** The names of the credentials that the source's documents may have been fetched with. Seine 0.1 does not say. */
  credentials: z.array(z.string()).optional(),
});

export type FeedEntry = z.output<typeof entry>;
export type FeedMark = z.output<typeof feedMarkSchema>;
export type FeedPage = z.output<typeof feedPageSchema>;
