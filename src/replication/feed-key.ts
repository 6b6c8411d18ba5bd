import { createHmac } from 'node:crypto';

/** What a follower sends, and keeps encrypted, in place of its source's token. It opens one collection's feed only. */
export const feedKey = (token: string, collection: string): string =>
  createHmac('sha256', token).update(`feed ${collection}`).digest('base64url');
