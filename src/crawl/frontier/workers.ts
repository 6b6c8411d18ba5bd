import { type ExpressionOrFactory, type SqlBool, sql } from 'kysely';
import type { CommitBatch } from '../../catalog/index.js';
import { type Db, defineTable, type Tables } from '../../db/index.js';
import { releaseConsumers } from '../../delivery/index.js';
import type { Activity, WorkerIdentity, WorkerRecord } from '../../model/index.js';
import { isThisMachine } from './machine.js';

declare module '../../db/index.js' {
  interface Tables {
    workers: Omit<WorkerRecord, 'activity'> & { activity: string };
  }
}

export const WORKERS = defineTable(
  'workers',
  {
    id: 'text',
    machine: 'text',
    pid: 'integer',
    startedAt: 'integer',
    seenAt: 'integer',
    endedAt: 'integer?',
    round: 'integer',
    fetched: 'integer',
    activity: 'text',
  },
  { key: ['id'] },
);

export const newWorker = (identity: WorkerIdentity, activity: Activity, { now, state }: CommitBatch): WorkerRecord => ({
  ...identity,
  startedAt: now,
  seenAt: now,
  endedAt: null,
  round: state.round.number,
  fetched: 0,
  activity,
});

export async function readWorkers(
  db: Db,
  condition: ExpressionOrFactory<Tables, 'workers', SqlBool>,
): Promise<WorkerRecord[]> {
  const rows = await db.selectFrom('workers').selectAll().where(condition).orderBy('startedAt').orderBy('id').execute();
  return rows.map((row) => ({ ...row, activity: JSON.parse(row.activity) }));
}

export const unendedWorkers = (db: Db) => readWorkers(db, (eb) => eb('endedAt', 'is', null));

export const saveWorker = (db: Db, worker: WorkerRecord): Promise<void> =>
  db.put(WORKERS, [{ ...worker, activity: JSON.stringify(worker.activity) }]);

/** A process on another machine cannot be checked, so it is assumed to exist. */
export function processExists({ machine, pid }: { machine: string; pid: number }): boolean {
  try {
    return !isThisMachine(machine) || process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A dead worker on this machine is noticed at once, so a restart need not wait for its lease to expire. */
export const isAlive = (worker: WorkerRecord, leaseTime: number, now: number): boolean =>
  worker.endedAt === null && now - worker.seenAt <= leaseTime && processExists(worker);

/**
 * Releases a worker's hosts and consumers. The worker may have just made a request, so each host waits for one delay
 * first.
 */
export async function retire(commit: CommitBatch, worker: WorkerRecord): Promise<void> {
  commit.requireAlone();
  const { db, now, rules } = commit;
  const delay = Math.ceil(rules.settings.delay);
  const restsUntil = sql`${now} + CASE WHEN gap > ${delay} THEN gap ELSE ${delay} END`;
  const nextAt = sql<number>`CASE WHEN "nextAt" > ${restsUntil} THEN "nextAt" ELSE ${restsUntil} END`;
  await db.updateTable('hosts').set({ owner: null, nextAt }).where('owner', '=', worker.id).execute();
  await releaseConsumers(db, worker.id);
  await saveWorker(db, { ...worker, endedAt: worker.endedAt ?? worker.seenAt });
}

/** Returns the workers that are alive, and retires the others. */
export async function liveWorkers(commit: CommitBatch, exceptId?: string): Promise<WorkerRecord[]> {
  const live: WorkerRecord[] = [];
  for (const worker of await unendedWorkers(commit.db)) {
    if (worker.id === exceptId || isAlive(worker, commit.rules.settings.leaseTime, commit.now)) live.push(worker);
    else await retire(commit, worker);
  }
  return live;
}
