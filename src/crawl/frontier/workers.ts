import { type ExpressionOrFactory, type SqlBool, sql } from 'kysely';
import type { CommitBatch } from '../../catalog/commit-batch.js';
import { type Db, defineTable, type Tables } from '../../db/index.js';
import { releaseOutlets } from '../../delivery/cursors.js';
import type { WorkerRecord } from '../../model/index.js';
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

/** A process on another machine cannot be asked, and is taken to be there. */
export function processExists({ machine, pid }: { machine: string; pid: number }): boolean {
  try {
    return !isThisMachine(machine) || process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A worker on this machine is known to be dead as soon as it is, so a restart need not wait for its lease. */
export const isAlive = (worker: WorkerRecord, leaseTime: number, now: number): boolean =>
  worker.endedAt === null && now - worker.seenAt <= leaseTime && processExists(worker);

/** Takes a worker's hosts and outlets from it. It may have just made a request, so each host rests for one gap. */
export async function retire({ db, now, rules }: CommitBatch, worker: WorkerRecord): Promise<void> {
  const delay = Math.ceil(rules.settings.delay);
  const restsUntil = sql`${now} + CASE WHEN gap > ${delay} THEN gap ELSE ${delay} END`;
  const nextAt = sql<number>`CASE WHEN "nextAt" > ${restsUntil} THEN "nextAt" ELSE ${restsUntil} END`;
  await db.updateTable('hosts').set({ owner: null, nextAt }).where('owner', '=', worker.id).execute();
  await releaseOutlets(db, worker.id);
  await saveWorker(db, { ...worker, endedAt: worker.endedAt ?? worker.seenAt });
}

/** The workers that are up, after retiring any that are not. */
export async function liveWorkers(commit: CommitBatch, exceptId?: string): Promise<WorkerRecord[]> {
  const live: WorkerRecord[] = [];
  for (const worker of await unendedWorkers(commit.db)) {
    if (worker.id === exceptId || isAlive(worker, commit.rules.settings.leaseTime, commit.now)) live.push(worker);
    else await retire(commit, worker);
  }
  return live;
}
