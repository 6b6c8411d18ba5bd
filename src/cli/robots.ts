import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, parseTypedUrl, UsageError } from '../model/index.js';
import { MAX_ROBOTS_BYTES, parseRobots } from '../policy/index.js';
import { plain, write } from './terminal.js';

/** Only the path and query matter, so a bare path will do. */
function urlOf(typed: string): string {
  const direct = URL.parse(typed, typed.startsWith('/') ? 'http://host.invalid' : undefined);
  if (direct?.host) return direct.href;
  const parsed = parseTypedUrl(typed);
  if ('url' in parsed) return parsed.url;
  throw new UsageError(`${JSON.stringify(typed)} cannot be used: ${parsed.problem}`, 'url');
}

export async function robots(file: string, typed: string[], { agent }: { agent: string }): Promise<void> {
  const urls = typed.map(urlOf);
  const bytes = await buffer(createReadStream(file, { end: MAX_ROBOTS_BYTES })).catch((error: unknown) => {
    throw new UsageError(`${file} cannot be read (${messageOf(error)}). Give the path of a saved robots.txt.`, 'file');
  });
  const rules = parseRobots(
    bytes,
    agent.split(',').map((name) => name.trim()),
  );
  const lines = urls
    .map((url) => rules.check(url))
    .map(({ allowed, rule }) => `${allowed ? 'allowed' : 'disallowed'} ${plain(rule)}\n`);
  await write(lines.join(''));
}
