import { isUtf8 } from 'node:buffer';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { UsageError } from '../model/index.js';
import { RequestError } from './errors.js';

export type Env = { Bindings: HttpBindings };

const MAX_MIB = 32;

export const limitBody = bodyLimit({
  maxSize: MAX_MIB * 2 ** 20,
  onError: () => {
    throw new RequestError('too-large', `A request's body may have ${MAX_MIB} MiB at most. Send it in parts.`);
  },
});

/** Bytes of another encoding are refused, since a pattern or a password would be stored garbled. */
export async function readText(c: Context<Env>): Promise<string> {
  const bytes = await c.req.arrayBuffer();
  if (!isUtf8(bytes)) throw new UsageError('The body has characters that cannot be read. Send it as UTF-8.', 'body');
  return new TextDecoder().decode(bytes);
}

/** The body is JSON whatever its content type says, since `curl -d` calls everything a form. An empty body is `{}`. */
export async function readJson(c: Context<Env>): Promise<unknown> {
  const text = await readText(c);
  try {
    return text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    // The parser's message quotes the text, which may hold a password.
    const position = /position \d+/.exec(String(error))?.[0];
    throw new UsageError(`The body is not valid JSON${position ? ` at ${position}` : ''}.`, 'body');
  }
}
