import pg from 'pg';
import { JobError, messageOf } from '../../model/index.js';

/** SQLSTATEs of a lost connection, a server that is stopping, starting or full of clients, and a lost race. */
const PASSING = /^(08|57P0[1235]|53300|25P03|40001|40P01)/;
const NETWORK = /^(ECONN|EPIPE|ETIMEDOUT|EHOST|ENET|ENOTFOUND|EAI_AGAIN|EADDRNOTAVAIL)/;
/** PgBouncer reports all its own errors as a protocol violation, so only the words tell an outage from a bad login. */
const PROTOCOL_VIOLATION = '08P01';
const POOLER_OUTAGE = /timeout|conn crashed|cannot connect|try again|no more connections|shutting down|is disabled/i;
/** The driver gives these no code. */
const DROPPED = /Connection terminated|connection error|timeout expired|timeout exceeded/i;

/** `server` names the database without its password. */
export function explained(error: unknown, server: string): JobError {
  if (error instanceof JobError) return error;
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  const cause = messageOf(error) || code;
  const passing =
    error instanceof pg.DatabaseError
      ? PASSING.test(code) && (code !== PROTOCOL_VIOLATION || POOLER_OUTAGE.test(cause))
      : syscall === 'connect' || NETWORK.test(code) || DROPPED.test(cause);
  if (passing) {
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
  if (code.startsWith('28') || cause.startsWith('SASL'))
    return ' Check the user and password in the URL, or PGPASSWORD.';
  if (code === '3D000') return ' Check its name in the URL, or make it with createdb.';
  if (code === '42501') return ' Use the role that made the collection, with CREATE on the database.';
  if (code === '25006') return ' Name the primary server, not a standby.';
  return '';
}
