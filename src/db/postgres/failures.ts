import pg from 'pg';
import { errorCode, JobError, messageOf } from '../../model/index.js';

/** SQLSTATEs of a lost connection, a server that is stopping, starting or full of clients, and a lost race. */
const PASSING = /^(08|57P0[1235]|53300|25P03|40001|40P01)/;
const NETWORK = /^(ECONN|EPIPE|ETIMEDOUT|EHOST|ENET|ENOTFOUND|EAI_AGAIN|EADDRNOTAVAIL)/;
/** PgBouncer reports all its own errors as a protocol violation, so only the words tell an outage from a bad login. */
const PROTOCOL_VIOLATION = '08P01';
const POOLER_OUTAGE = /timeout|conn crashed|cannot connect|try again|no more connections|shutting down|is disabled/i;
/** The driver gives these no code. */
const DROPPED = /Connection terminated|connection error|timeout expired|timeout exceeded/i;

/** SQLSTATEs of a duplicate key, a wait for a lock that was given up, a deadlock, and the cast in `side-attempt.ts`. */
const CONFLICT = /^(23505|55P03|40P01|22P02)/;

const NO_TLS = /server does not support SSL/;
const BAD_CERTIFICATE = /CERT|SIGNATURE|CRL/;

/** The server cannot be reached for now, and may be later. */
export function isOutage(error: unknown): boolean {
  const [code, cause] = [errorCode(error), messageOf(error)];
  return error instanceof pg.DatabaseError
    ? PASSING.test(code) && (code !== PROTOCOL_VIOLATION || POOLER_OUTAGE.test(cause))
    : (error as NodeJS.ErrnoException).syscall === 'connect' || NETWORK.test(code) || DROPPED.test(cause);
}

/** In a transaction that runs beside others, this is how another's write shows. */
export const isConflict = (error: unknown): boolean => CONFLICT.test(errorCode(error));

/** The server has no TLS, or its rules do not allow it for this client. */
export const refusesTls = (error: unknown): boolean => NO_TLS.test(messageOf(error)) || /pg_hba/.test(messageOf(error));

/** `server` names the database without its password. */
export function explained(error: unknown, server: string): JobError {
  if (error instanceof JobError) return error;
  const code = errorCode(error);
  const cause = messageOf(error) || code;
  if (isOutage(error)) {
    return new JobError(
      'unavailable',
      `PostgreSQL at ${server} cannot be reached (${cause}). Check that it is running, and the host and port in the URL.`,
    );
  }
  if (code === '53100') {
    return new JobError(
      'disk-full',
      `The disk of PostgreSQL at ${server} is full. Free some space. Nothing that was committed is lost, and the same command resumes.`,
    );
  }
  if (/password must be/.test(cause))
    return new JobError('database', `PostgreSQL at ${server} asks for a password. Put it in PGPASSWORD or in the URL.`);
  if (code === '42P01') return new JobError('not-found', `The collection has been removed from ${server}.`);
  return new JobError('database', `PostgreSQL at ${server} cannot be used: ${cause}.${mendFor(code, cause)}`, {
    cause: error,
  });
}

function mendFor(code: string, cause: string): string {
  if (NO_TLS.test(cause)) return ' Turn ssl on in the server, or use sslmode=prefer.';
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return ' Use a host name that its certificate has, or sslmode=verify-ca.';
  if (BAD_CERTIFICATE.test(code))
    return ' Check its certificate, and that sslrootcert names the file of its authority.';
  if (/pg_hba|client certificate/.test(cause))
    return " Check sslmode, sslcert and the user against the server's pg_hba.conf.";
  if (code.startsWith('28') || cause.startsWith('SASL'))
    return ' Check the user and password in the URL, or PGPASSWORD.';
  if (code === '3D000') return ' Check its name in the URL, or make it with createdb.';
  if (code === '42501') return ' Use the role that made the collection, with CREATE on the database.';
  if (code === '25006') return ' Name the primary server, not a standby.';
  return '';
}
