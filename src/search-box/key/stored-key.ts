import { defineWriter } from '../../catalog/index.js';
import { CREDENTIAL_HISTORY } from '../../crawl/index.js';
import type { Db } from '../../db/index.js';

const SEARCH_KEY = 'searchKey';

export interface SearchKey {
  /** It is published in web pages, so it is no secret and is stored as it is. */
  key: string;
  origins: string[];
  /** The searches that one visitor may make in a minute. */
  rateLimit: number;
  /** The credentials that the collection had when the operator said that its content may be public. */
  approved: string[];
}

export interface KeyState {
  stored: SearchKey | undefined;
  credentials: string[];
  /** The credentials that the key has not been approved for. While there are any, the key opens nothing. */
  unapproved: string[];
}

/** It is one statement and is never cached, so a change by any process applies to the very next search. */
export async function readKeyState(db: Db): Promise<KeyState> {
  const rows = await db.selectFrom('meta').selectAll().where('name', 'in', [SEARCH_KEY, CREDENTIAL_HISTORY]).execute();
  const values: { [SEARCH_KEY]?: SearchKey; [CREDENTIAL_HISTORY]?: string[] } = Object.fromEntries(
    rows.map(({ name, value }) => [name, JSON.parse(value)]),
  );
  const { [SEARCH_KEY]: stored, [CREDENTIAL_HISTORY]: credentials = [] } = values;
  const approved = new Set(stored?.approved);
  return { stored, credentials, unapproved: credentials.filter((name) => !approved.has(name)) };
}

/** A key is no part of a collection's content, so a read-only collection and a follower can be given one, or lose it. */
export const keyWriter = defineWriter('searchKey', ({ database }) => ({
  /** Returns false, and changes nothing, if the stored key is no longer `previous`. */
  replace: (previous: SearchKey | undefined, next: SearchKey | undefined) =>
    database.write(async (db) => {
      if (JSON.stringify(await db.readMeta(SEARCH_KEY)) !== JSON.stringify(previous)) return false;
      if (next) await db.writeMeta(SEARCH_KEY, next);
      else await db.deleteFrom('meta').where('name', '=', SEARCH_KEY).execute();
      return true;
    }),
}));
