import { inConsoleTerms } from '../wording.js';
import { currentToken, noteRefusal } from './token.js';

export class ApiError extends Error {
  /** The status is 0 if the server did not answer. */
  readonly status: number;
  readonly field: string | undefined;
  readonly code: string | undefined;

  constructor(status: number, message: string, field?: string, code?: string) {
    super(message);
    this.status = status;
    this.field = field;
    this.code = code;
  }
}

export const asApiError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError(0, 'The server does not answer. Check that it is still running.');

/** An enqueue call has its message beside `error`, and every other route has it within. */
interface Refusal {
  error?: string | { message?: string; field?: string; code?: string };
  message?: string;
}

export interface Call {
  method?: 'POST' | 'PUT' | 'DELETE';
  body?: unknown;
  signal?: AbortSignal | undefined;
}

/** Paths are relative, so the console works under any prefix that a proxy gives it. Only an ApiError is thrown. */
async function request(path: string, { method, body, signal }: Call = {}): Promise<Response> {
  const token = currentToken();
  const headers = new Headers(body === undefined ? {} : { 'content-type': 'application/json' });
  // A token that cannot go in a header is left out, so the server refuses the request as it would a wrong token.
  if (token && /^[!-~]+$/.test(token)) headers.set('authorization', `Bearer ${token}`);
  const init = { method, headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, init).catch((error: unknown) => Promise.reject(asApiError(error)));
  if (response.ok) return response;
  if (response.status === 401) noteRefusal(token);
  const reply: Refusal = await response.json().catch(() => ({}));
  const { message = reply.message, field, code } = typeof reply.error === 'object' ? reply.error : {};
  const text = inConsoleTerms(message ?? `The server answered with status ${response.status}.`);
  throw new ApiError(response.status, text, field, code);
}

export const json = async <T>(path: string, call?: Call): Promise<T> => (await request(path, call)).json();

const BLOB_LIFE_MS = 60_000;

/** The file is fetched and then saved, because a plain link could carry the token only in its address. */
export async function save(path: string, name: string): Promise<string> {
  const blob = await (await request(path)).blob().catch(() => {
    throw new ApiError(0, 'The download broke off, so nothing was saved. Try again.');
  });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFE_MS);
  return name;
}

/** Reads server-sent events until the stream ends. EventSource is no use, because it cannot send the token's header. */
export async function follow(
  path: string,
  signal: AbortSignal,
  on: (type: string, data: string) => void,
): Promise<void> {
  const reader = (await request(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const events = (rest + read.value).split('\n\n');
    rest = events.pop() ?? '';
    for (const event of events) {
      const [, type, data] = /^event: (.*?)\ndata: (.*)$/s.exec(event) ?? [];
      if (type && data) on(type, data);
    }
  }
}
