import { sql } from 'kysely';
import { stateSection } from '../../catalog/index.js';
import { defineTable } from '../../db/index.js';
import { type CrawlState, hashText, type UrlRecord } from '../../model/index.js';

/** A fetched HTML page that has a document. */
export interface PageRow {
  urlId: number;
  host: string;
  /** The pages of a host with the lowest ranks are its sample. */
  rank: number;
  /** As `decodeEdges` reads them. */
  edges: string;
  /** What the document lacks of the extracted page, as `cut` gives it. */
  removed: string | null;
  /** The Markdown lines at which the dropped blocks start, which show whether another template would change it. */
  dropped: string;
}

/** When a host's template is next worked on. */
export const Due = { whenQuiet: 1, now: 2 } as const;

export interface TemplateRow {
  host: string;
  /** The hashes of the blocks that are being dropped, as a JSON list. */
  blocks: string;
  /** The same, as of the last time that the host was wholly crawled. */
  settled: string;
  /** The highest rank in the sample, or null while the sample is not full. */
  lastRank: number | null;
  /** After this many more changes to the sample, the template is found again without waiting for the crawl's end. */
  changesLeft: number;
  /** This is 1 if `blocks` was found with nothing left to crawl, and the sample has not changed since. */
  isFinal: number;
  /** The rank up to which the stored documents have been brought in line with `blocks`, or null if all have. */
  mendedThrough: number | null;
  due: number | null;
}

declare module '../../db/index.js' {
  interface Tables {
    template_pages: PageRow;
    templates: TemplateRow;
  }
}

export const PAGES = defineTable(
  'template_pages',
  { urlId: 'integer', host: 'text', rank: 'integer', dropped: 'text', edges: 'text', removed: 'text?' },
  { key: ['urlId'], immutable: ['host', 'rank'], indexes: { template_pages_rank: { on: ['host', 'rank'] } } },
);

export const TEMPLATES = defineTable(
  'templates',
  {
    host: 'text',
    lastRank: 'integer?',
    changesLeft: 'integer',
    isFinal: 'integer',
    mendedThrough: 'integer?',
    due: 'integer?',
    blocks: 'text',
    settled: 'text',
  },
  { key: ['host'], indexes: { templates_due: { on: ['due'], where: sql`due IS NOT NULL` } } },
);

/** A first guess comes early, so that few documents are stored with the template and then written again. */
export const FIRST_GUESS_PAGES = 16;

export const newTemplate = (host: string): TemplateRow => ({
  host,
  blocks: '[]',
  settled: '[]',
  lastRank: null,
  changesLeft: FIRST_GUESS_PAGES,
  isFinal: 0,
  mendedThrough: null,
  due: null,
});

export const hashesIn = (list: string): Set<number> => new Set(JSON.parse(list) as number[]);

/** The rank depends on the path alone, so a site has the same sample on any host. The rest of the key breaks ties. */
export const rankOf = ({ key }: UrlRecord): number =>
  (hashText(key.slice(key.indexOf('/', 'https://'.length))) >>> 0) * 2 ** 20 + (hashText(key) >>> 12);

const templateSection = stateSection(() => ({ templates: { due: 0, anyDropped: false } }));
/** `due` is the most urgent of any host, or 0. Both values spare queries where no site has a template. */
export const templateState = (state: CrawlState) => templateSection(state).templates;
