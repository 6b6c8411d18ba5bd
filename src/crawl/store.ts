import type { Documents, PassageReader, Writer } from '../catalog/index.js';
import type { Db } from '../db/index.js';
import type { Feed } from '../delivery/index.js';
import type { QueryVector } from '../embedding/index.js';
import type { PassageResult, SearchResult } from '../model/index.js';
import type { PassageRequest, SearchRequest } from '../search/index.js';
import type { Cipher } from '../settings/index.js';
import type { Control } from './control.js';
import type { Frontier } from './frontier/frontier.js';
import type { Reports } from './reports.js';
import type { Transforms } from './transform/transforms.js';

/** An open collection's data, in either database. */
export interface Store {
  /** For reading. It sees only what is committed. */
  db: Db;
  documents: Documents;
  passages: PassageReader;
  reports: Reports;
  /** `meaning` is the query's vector, or the reason why it has none although the settings ask for one. */
  search(request: SearchRequest, meaning?: QueryVector | string): Promise<SearchResult>;
  searchPassages(request: PassageRequest, meaning?: QueryVector | string): Promise<PassageResult>;
  /** The methods of a feature's writer. The next four are those that every crawl needs. */
  use<Methods extends object>(writer: Writer<Methods>): Methods;
  frontier: Frontier;
  control: Control;
  feed: Feed;
  transforms: Transforms;
  /** For a secret that a feature stores. The secrets that are stored already are first brought under the same key. */
  cipher(): Promise<Cipher>;
  /** The file in which `seine login` keeps its cookies. It may not exist. */
  readonly cookieFile: string;
  /** Settles when the collection is in the current format. Until then only `reports.state` and `configuration` answer. */
  readonly ready: Promise<void>;
  readonly upgrading: boolean;
  /** During an upgrade, the number of documents that the new search index has so far. */
  readonly indexed: number;
  /** Its file has been removed or replaced since it was opened, so whatever is written now is lost. */
  readonly orphaned: boolean;
  /** Starts the writer thread, if there is one, ahead of the first write. */
  warmUp(): void;
  close(): Promise<void>;
  /** Closes the store and removes the collection. */
  destroy(): Promise<void>;
}
