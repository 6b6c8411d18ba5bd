/** The caller's input is wrong. The message names the cause and the mend; commands exit 2 and the API answers 400. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
  /** The setting, flag or body field at fault. */
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

/** `unavailable` is a database that cannot be reached for now, and is worth waiting for. */
export type JobErrorCode =
  | 'not-found'
  | 'busy'
  | 'read-only'
  | 'needs-transform'
  | 'disk-full'
  | 'database'
  | 'unavailable'
  | 'newer-format'
  | 'mismatch'
  | 'failed';

/** Good input, but the job cannot go on. The message is for the operator; commands exit 1 with no stack trace. */
export class JobError extends Error {
  override readonly name = 'JobError';
  readonly code: JobErrorCode;

  constructor(code: JobErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Returns a system error's code, such as ENOENT, or '' if the error has none. */
export const errorCode = (error: unknown): string =>
  error instanceof Object && 'code' in error && typeof error.code === 'string' ? error.code : '';
