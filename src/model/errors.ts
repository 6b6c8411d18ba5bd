import type { Outcome } from './outcome.js';

/** The caller's input is wrong. The message names the cause and the fix. Commands exit 2 and the API answers 400. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

/** `unavailable` means that the database cannot be reached for now, so the caller may wait and retry. */
export type JobErrorCode =
  | 'not-found'
  | 'busy'
  | 'read-only'
  | 'stale'
  | 'expired'
  | 'needs-transform'
  | 'disk-full'
  | 'database'
  | 'unavailable'
  | 'newer-format'
  | 'mismatch'
  | 'failed';

/** The input is good, but the job cannot go on. Commands show the message and exit 1 with no stack trace. */
export class JobError extends Error {
  override readonly name = 'JobError';
  readonly code: JobErrorCode;

  constructor(code: JobErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A site cannot say for now whether it lets the crawler sign in. The visit fails as on an error of its own URL. */
export class SiteTrouble extends Error {
  override readonly name = 'SiteTrouble';
  readonly outcome: Outcome;

  constructor(outcome: Outcome, detail: string) {
    super(detail);
    this.outcome = outcome;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Returns a system error's code, such as ENOENT, or '' if the error has none. */
export const errorCode = (error: unknown): string =>
  error instanceof Object && 'code' in error && typeof error.code === 'string' ? error.code : '';
