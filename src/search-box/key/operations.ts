import { randomBytes } from 'node:crypto';
import type { Store } from '../../crawl/index.js';
import { checkCount, JobError, UsageError } from '../../model/index.js';
import { parseOrigins } from './origins.js';
import { type KeyState, keyWriter, readKeyState, type SearchKey } from './stored-key.js';

const DEFAULT_RATE_LIMIT = 300;
/** The prefix keeps the server's token from being published as a key by mistake. */
export const KEY_FORMAT = /^pub_[\w-]{16,64}$/;

export interface KeyChange {
  origins?: string[] | undefined;
  rateLimit?: number | undefined;
  contentIsPublic?: boolean | undefined;
  key?: string | undefined;
}

const newKey = (): string => `pub_${randomBytes(16).toString('hex')}`;

const view = ({ stored, credentials, unapproved }: KeyState) => ({
  key: stored?.key ?? null,
  origins: stored?.origins ?? [],
  rateLimit: stored?.rateLimit ?? DEFAULT_RATE_LIMIT,
  suspended: stored !== undefined && unapproved.length > 0,
  credentials,
});

export async function readKey(store: Store) {
  await store.ready;
  return view(await readKeyState(store.db));
}

/** It tries again if another process has changed the key meanwhile, so that a revoked key cannot come back. */
async function update(store: Store, change: (state: KeyState) => SearchKey | undefined) {
  await store.ready;
  for (;;) {
    const state = await readKeyState(store.db);
    if (await store.use(keyWriter).replace(state.stored, change(state))) return readKey(store);
  }
}

function refuseCredentials(names: string[]): never {
  const more = names.length > 3 ? `, and ${names.length - 3} more` : '';
  throw new UsageError(
    `The collection is or was crawled with credentials (${names.slice(0, 3).join(', ')}${more}), and a search key ` +
      'lets anybody read its pages. If they may be public, say so with contentIsPublic: true, or --content-is-public.',
    'contentIsPublic',
  );
}

/** Makes the key, or changes it. What is not given stays as it is. */
export const changeKey = (store: Store, { origins, rateLimit, contentIsPublic, key }: KeyChange) =>
  update(store, ({ stored, credentials, unapproved }) => {
    if (key !== undefined && !KEY_FORMAT.test(key))
      throw new UsageError('key: expected pub_ and then 16 to 64 letters, digits, - and _.', 'key');
    const next = {
      key: key ?? stored?.key ?? newKey(),
      origins: parseOrigins(origins ?? stored?.origins ?? []),
      rateLimit: checkCount(rateLimit ?? stored?.rateLimit ?? DEFAULT_RATE_LIMIT, 'rateLimit', 1, 1_000_000),
      approved: contentIsPublic ? credentials : contentIsPublic === false ? [] : (stored?.approved ?? []),
    };
    if (!stored && !contentIsPublic && unapproved.length) refuseCredentials(unapproved);
    return next;
  });

export const rotateKey = (store: Store) =>
  update(store, ({ stored }) => {
    if (!stored) throw new JobError('not-found', 'The collection has no search key to rotate. Make one first.');
    return { ...stored, key: newKey() };
  });

export const revokeKey = (store: Store) => update(store, () => undefined);
