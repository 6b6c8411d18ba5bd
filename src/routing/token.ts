import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from 'hono';
import { JobError, messageOf, UsageError } from '../model/index.js';

/** The dot keeps it from clashing with a collection's folder. */
const FILE = '.token';

function usable(token: string, source: string): string {
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw new UsageError(`${source} must hold a token of printable ASCII with no spaces, since it is sent in a header.`);
}

/** The token from SEINE_TOKEN, or else from its file in the data folder, which is made if need be. */
export function loadToken(data: string): { token: string; file?: string; made?: boolean } {
  const given = process.env.SEINE_TOKEN?.trim();
  if (given) return { token: usable(given, 'SEINE_TOKEN') };
  const file = join(data, FILE);
  let token: string;
  let made: boolean;
  try {
    mkdirSync(data, { recursive: true });
    token = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
    made = !token;
    if (made) {
      token = randomBytes(24).toString('base64url');
      writeFileSync(file, `${token}\n`, { mode: 0o600, flush: true });
    }
    chmodSync(file, 0o600);
  } catch (error) {
    throw new JobError(
      'failed',
      `The token cannot be kept (${messageOf(error)}). Set SEINE_TOKEN, or choose another --data.`,
    );
  }
  return { token: usable(token, file), file, made };
}

/** Digests are compared, so the time taken tells neither the token's length nor how much of a guess was right. */
export function tokenCheck(token: string): (given: string | undefined) => boolean {
  const wanted = hash('sha256', token, 'buffer');
  return (given) => given !== undefined && timingSafeEqual(hash('sha256', given, 'buffer'), wanted);
}

export const bearerOf = (c: Context): string | undefined =>
  /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
