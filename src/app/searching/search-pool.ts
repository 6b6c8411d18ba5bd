import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { builtFile, JobError, type PassageResult, type SearchResult, UsageError } from '../../model/index.js';
import type { PassageRequest, SearchRequest } from '../../search/index.js';
import type { Job, Report, Search, Source } from './search-thread.js';

/** With two or more, one slow search does not hold up the others. Each thread has caches of its own. */
const MAX_THREADS = Math.min(Math.max(availableParallelism(), 2), 4);
/** A thread that has had no search for this long ends, and so frees its caches. */
const IDLE = 600_000;

interface Task {
  job: Job;
  /** A job that closes a collection is for one thread. */
  thread?: SearchThread;
  settle(report: Report): void;
}

interface SearchThread {
  worker: Worker;
  task: Task | undefined;
  /** The collections that it may have open. */
  collections: Set<number>;
  idle: NodeJS.Timeout;
}

/* All collections of the process share these threads. They start when needed, and keep it alive only while they work. */
const threads = new Set<SearchThread>();
let waiting: Task[] = [];
let lastCollection = 0;

function retire(thread: SearchThread, error?: Error): Promise<unknown> {
  threads.delete(thread);
  clearTimeout(thread.idle);
  thread.task?.settle({ error: { message: error?.message ?? '', stack: error?.stack } });
  for (const task of waiting) if (task.thread === thread) task.settle({});
  waiting = waiting.filter((task) => task.thread !== thread);
  dispatch();
  return thread.worker.terminate();
}

function start(): SearchThread {
  const worker = new Worker(builtFile('app/searching/search-thread.js'), { execArgv: [] });
  const idle = setTimeout(() => thread.task || void retire(thread), IDLE).unref();
  const thread: SearchThread = { worker, task: undefined, collections: new Set(), idle };
  worker.on('message', (report: Report) => {
    const { task } = thread;
    thread.task = undefined;
    worker.unref();
    idle.refresh();
    dispatch();
    task?.settle(report);
  });
  worker.on('error', (error: Error) => void retire(thread, error));
  threads.add(thread);
  return thread;
}

function dispatch(): void {
  for (const thread of threads) if (!thread.task) give(thread);
  while (threads.size < MAX_THREADS && waiting.some((task) => !task.thread)) give(start());
}

function give(thread: SearchThread): void {
  const at = waiting.findIndex((task) => (task.thread ?? thread) === thread);
  const [task] = at < 0 ? [] : waiting.splice(at, 1);
  if (!task) return;
  thread.task = task;
  thread.collections[task.job.kind === 'close' ? 'delete' : 'add'](task.job.collection);
  thread.worker.ref();
  thread.worker.postMessage(task.job);
}

function run(job: Job, thread?: SearchThread): Promise<Report> {
  return new Promise((settle) => {
    waiting.push({ job, thread, settle });
    dispatch();
  });
}

export interface Searcher {
  search(request: SearchRequest, meaning?: Search['meaning']): Promise<SearchResult>;
  searchPassages(request: PassageRequest, meaning?: Search['meaning']): Promise<PassageResult>;
  /** Waits for the searches under way, and closes the threads' connections. A later search opens one again. */
  disconnect(): Promise<void>;
  close(): Promise<void>;
}

export function createSearcher(source: Source): Searcher {
  const collection = ++lastCollection;
  const running = new Set<Promise<Report>>();
  let isClosed = false;
  async function disconnect(): Promise<void> {
    await Promise.all(running);
    const using = [...threads].filter(({ collections }) => collections.has(collection));
    await Promise.all(using.map((thread) => run({ kind: 'close', collection }, thread)));
  }
  async function ask<Result>(search: Search): Promise<Result> {
    if (isClosed) throw new JobError('database', 'The collection has been closed.');
    const report = run({ ...search, collection, source });
    running.add(report);
    const { result, error } = await report;
    running.delete(report);
    if (result) return result as Result;
    const { message = '', code, field, isUsage, stack } = error ?? {};
    throw isUsage
      ? new UsageError(message, field)
      : code
        ? new JobError(code, message)
        : Object.assign(new Error(message), { stack });
  }
  return {
    search: (request, meaning) => ask({ kind: 'pages', request, meaning }),
    searchPassages: (request, meaning) => ask({ kind: 'passages', request, meaning }),
    disconnect,
    close() {
      isClosed = true;
      return disconnect();
    },
  };
}
