import type { Db } from '../db/index.js';
import type { Utf8Text } from '../model/index.js';

/** `number` is the document's stable integer id. */
export interface Indexable {
  number: number;
  title: string;
  text: Utf8Text;
}

/** Each phrase is one or more folded words in a row. A match holds all of `required` and none of `excluded`. */
export interface Query {
  required: { words: string[]; prefix: boolean }[];
  excluded: { words: string[]; prefix: boolean }[];
}

export interface Match {
  number: number;
  score: number;
}

/** The full-text index, which each database keeps in its own way. */
export interface TextIndex {
  create(db: Db): Promise<void>;
  add(db: Db, documents: Indexable[]): Promise<void>;
  remove(db: Db, numbers: number[]): Promise<void>;
  clear(db: Db): Promise<void>;
  /** Merges the index's segments, before a vacuum. */
  optimize?(db: Db): Promise<void>;
  /** Returns the exact number of matches, and the best of them with the best first. */
  match(db: Db, query: Query, limit: number): Promise<{ total: number; best: Match[] }>;
}
