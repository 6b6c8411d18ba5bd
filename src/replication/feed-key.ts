import { createHmac } from 'node:crypto';
import { tokenCheck } from '../routing/index.js';

/** What a follower sends, and keeps encrypted, in place of its source's token. It opens one collection's feed only. */
export const feedKey = (token: string, collection: string): string =>
  createHmac('sha256', token).update(`feed ${collection}`).digest('base64url');

/** Whether a request is for a collection's feed, and carries that collection's key. */
export function hasFeedKey(path: string, bearer: string | undefined, token: string): boolean {
  const collection = /^\/api\/collections\/([^/]+)\/feed$/.exec(path)?.[1];
  return collection !== undefined && tokenCheck(feedKey(token, collection))(bearer);
}
