import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { JobError, UsageError } from '../model/index.js';

export const STATUS_OF = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  'not-found': 404,
  'method-not-allowed': 405,
  busy: 409,
  'read-only': 409,
  stale: 409,
  'needs-transform': 409,
  'newer-format': 409,
  expired: 410,
  'too-large': 413,
  'rate-limited': 429,
  failed: 500,
  mismatch: 500,
  database: 500,
  internal: 500,
  unavailable: 503,
  'disk-full': 507,
} as const satisfies Record<string, ContentfulStatusCode>;

type Code = keyof typeof STATUS_OF;

/** An error that exists only in the HTTP API. */
export class RequestError extends Error {
  readonly code: Code;

  constructor(code: Code, message: string) {
    super(message);
    this.code = code;
  }
}

/** The message of an internal error is not passed on, because it could hold anything. */
export function problemOf(error: unknown): { code: Code; message: string; field?: string } {
  if (error instanceof UsageError)
    return { code: 'invalid', message: error.message, ...(error.field !== undefined && { field: error.field }) };
  if (error instanceof JobError || error instanceof RequestError) return { code: error.code, message: error.message };
  return { code: 'internal', message: 'The server met a fault of its own. Its log has the details.' };
}
