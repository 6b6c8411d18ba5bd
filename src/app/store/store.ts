import { rmSync } from 'node:fs';
import { type Configuration, createDocuments, createPassageReader, rebuiltSoFar } from '../../catalog/index.js';
import {
  type Control,
  controlWriter,
  createReports,
  type Frontier,
  frontierWriter,
  type Store,
  transformWriter,
} from '../../crawl/index.js';
import type { Database } from '../../db/index.js';
import { feedWriter } from '../../delivery/index.js';
import { readManifest } from '../../search/index.js';
import { type Cipher, sealSecrets, unsealSecrets } from '../../settings/index.js';
import { rebuildWriter } from '../searching/rebuild-writer.js';
import { createSearcher } from '../searching/search-pool.js';
import type { Source } from '../searching/search-thread.js';
import { mapSecrets, reseal } from '../secrets/reseal.js';
import { secretsWriter } from '../secrets/stored-secrets.js';
import { FEATURES } from './features.js';

/** An open database, which is what SQLite and PostgreSQL each supply. */
export interface Backend extends Pick<Store, 'ready' | 'close' | 'destroy'> {
  reading: Database;
  source: Source;
  writer(name: string): object | undefined;
  isUpgrading(): boolean;
  isOrphaned?(): boolean;
  warmUp?(): void;
}

/** The same methods, each of which first waits for `ready`. */
function heldBack<Methods>(methods: Methods, ready: Promise<void>): Methods {
  const all = methods as Record<string, (...given: unknown[]) => unknown>;
  const get =
    (_: object, name: string) =>
    (...given: unknown[]) =>
      ready.then(() => all[name]?.(...given));
  return new Proxy({}, { get }) as Methods;
}

/** Secrets are encrypted on their way in and decrypted on their way out, so the database never sees one. */
export async function createStore(backend: Backend, cipher: Cipher, cookieFile: string): Promise<Store> {
  const { reading } = backend;
  const writerOf: Store['use'] = <Methods>({ name }: { name: string }) => backend.writer(name) as Methods;
  const reports = createReports(reading);
  const searcher = createSearcher(backend.source);

  // An upgrade ends with a pass over the documents, which any later process continues if this one is stopped. Some are
  // not in place until it is over, so every other writer is held back here, and readers of documents wait for `ready`.
  let indexed = backend.isUpgrading() ? 0 : rebuiltSoFar(await readManifest(reading.db));
  const ready = backend.ready.then(async () => {
    while (indexed !== null) indexed = await writerOf(rebuildWriter).next();
  });
  ready.catch(() => {});
  const use: Store['use'] = (writer) => (indexed === null ? writerOf(writer) : heldBack(writerOf(writer), ready));

  const [control, frontier] = [use(controlWriter), use(frontierWriter)];
  const unsealed = (stored: Configuration | undefined) => stored && mapSecrets(stored, unsealSecrets, cipher);

  // Only a process that configures, crawls or follows reseals. One that merely reads may have a key that no worker has.
  let isResealed = false;
  async function resealed(): Promise<Cipher> {
    await ready;
    if (!isResealed) await reseal(reading.db, FEATURES, use(secretsWriter), cipher);
    isResealed = true;
    return cipher;
  }

  const configure: Control['configure'] = async (configuration, change) => {
    await resealed();
    // The store compares what it holds, which may be under another key than this process would use.
    const previous = await reports.configuration();
    if (JSON.stringify(unsealed(previous)) !== JSON.stringify(change.previous)) return 'stale';
    return control.configure(mapSecrets(configuration, sealSecrets, cipher), { ...change, previous });
  };
  const join: Frontier['join'] = (...given) => resealed().then(() => frontier.join(...given));

  return {
    db: reading.db,
    documents: createDocuments(reading.db),
    passages: createPassageReader(reading.db),
    reports: { ...reports, configuration: async () => unsealed(await reports.configuration()) },
    use,
    // A writer may be a proxy, which can be a prototype but cannot be copied.
    frontier: Object.setPrototypeOf({ join }, frontier),
    control: Object.setPrototypeOf({ configure }, control),
    feed: use(feedWriter),
    transforms: use(transformWriter),
    cipher: resealed,
    cookieFile,
    ready,
    get upgrading() {
      return indexed !== null;
    },
    get indexed() {
      return indexed ?? 0;
    },
    search: searcher.search,
    searchPassages: searcher.searchPassages,
    get orphaned() {
      return backend.isOrphaned?.() ?? false;
    },
    warmUp: () => backend.warmUp?.(),
    close: () => searcher.close().then(backend.close),
    async destroy() {
      await searcher.disconnect();
      await backend.destroy();
      rmSync(cookieFile, { force: true });
      await searcher.close();
    },
  };
}
