import { parentPort } from 'node:worker_threads';
import { Connection, type Db } from '../../db/index.js';
import { type QueryVector, VectorIndex } from '../../embedding/index.js';
import {
  JobError,
  type JobErrorCode,
  messageOf,
  type PassageResult,
  type SearchResult,
  UsageError,
} from '../../model/index.js';
import { IndexReader, type PassageRequest, type SearchRequest, search, searchPassages } from '../../search/index.js';

/* Searches run here, so that a slow one holds up neither the API nor the crawl. The thread gets one job at a time. */

/** Where a collection is stored. */
export type Source = { file: string } | { url: string; schema: string };

export type Search = ({ kind: 'pages'; request: SearchRequest } | { kind: 'passages'; request: PassageRequest }) & {
  meaning: QueryVector | string | undefined;
};
export type Job = (Search & { collection: number; source: Source }) | { kind: 'close'; collection: number };

export interface Report {
  result?: SearchResult | PassageResult;
  error?: {
    message: string;
    stack?: string | undefined;
    code?: JobErrorCode;
    field?: string | undefined;
    isUsage?: boolean;
  };
}

interface OpenIndex {
  reader: IndexReader;
  vectors: VectorIndex;
  close(): unknown;
}

/** A server may have hundreds of collections. Those that were searched longest ago are closed. */
const MAX_OPEN = 32;
const open = new Map<number, OpenIndex>();

async function connect(source: Source): Promise<{ db: Db; close(): unknown }> {
  if ('file' in source) return new Connection(source.file);
  const { Connections } = await import('../../db/index.js');
  return new Connections(source.url, source.schema);
}

async function close(collection: number): Promise<void> {
  const index = open.get(collection);
  open.delete(collection);
  await index?.close();
}

async function run(job: Job): Promise<Report> {
  if (job.kind === 'close') return close(job.collection).then(() => ({}));
  let index = open.get(job.collection);
  if (!index) {
    const [oldest] = open.keys();
    if (oldest !== undefined && open.size >= MAX_OPEN) await close(oldest);
    const connection = await connect(job.source);
    index = {
      reader: new IndexReader(connection.db),
      vectors: new VectorIndex(connection.db),
      close: () => connection.close(),
    };
  }
  open.delete(job.collection);
  open.set(job.collection, index);
  const found = typeof job.meaning === 'object' ? await index.vectors.meaningOf(job.meaning) : job.meaning;
  const meaning = typeof found === 'object' ? found : undefined;
  const result = await (job.kind === 'pages'
    ? search(index.reader, job.request, meaning)
    : searchPassages(index.reader, job.request, meaning));
  if (found !== undefined) result.byMeaning = Boolean(meaning);
  if (typeof found === 'string') result.notice = `Searched by words alone, because ${found.replace(/\.?$/, '.')}`;
  return { result };
}

function reportOf(error: unknown): Report {
  const message = messageOf(error);
  if (error instanceof UsageError) return { error: { message, isUsage: true, field: error.field } };
  return {
    error: error instanceof JobError ? { message, code: error.code } : { message, stack: (error as Error).stack },
  };
}

parentPort?.on('message', (job: Job) => {
  void run(job)
    .catch(reportOf)
    .then((report) => parentPort?.postMessage(report));
});
