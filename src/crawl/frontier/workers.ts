import type { CommitBatch } from '../../catalog/commit-batch.js';
import type { Sql, Table } from '../../db/database.js';
import { isThisMachine } from '../../db/machine.js';
import type { WorkerRecord } from '../../model/index.js';

const WORKERS: Table = {
  name: 'workers',
  columns: ['id', 'machine', 'pid', 'startedAt', 'seenAt', 'endedAt', 'round', 'fetched', 'activity'],
  key: ['id'],
};

export async function readWorkers(sql: Sql, condition: string): Promise<WorkerRecord[]> {
  const rows = await sql.all<Omit<WorkerRecord, 'activity'> & { activity: string }>(
    `SELECT * FROM workers WHERE ${condition} ORDER BY startedAt, id`,
  );
  return rows.map((row) => ({ ...row, activity: JSON.parse(row.activity) }));
}

export const saveWorker = (sql: Sql, worker: WorkerRecord): Promise<void> =>
  sql.put(WORKERS, [{ ...worker, activity: JSON.stringify(worker.activity) }]);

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
export async function retire({ sql, now, rules }: CommitBatch, worker: WorkerRecord): Promise<void> {
  const delay = Math.ceil(rules.settings.delay);
  const restsUntil = `${now} + CASE WHEN gap > ${delay} THEN gap ELSE ${delay} END`;
  await sql.run(
    `UPDATE hosts SET owner = NULL, nextAt = CASE WHEN nextAt > ${restsUntil} THEN nextAt ELSE ${restsUntil} END WHERE owner = ?`,
    worker.id,
  );
  await sql.run('UPDATE outlets SET owner = NULL WHERE owner = ?', worker.id);
  await saveWorker(sql, { ...worker, endedAt: worker.endedAt ?? worker.seenAt });
}

/** The workers that are up, after retiring any that are not. */
export async function liveWorkers(commit: CommitBatch, exceptId?: string): Promise<WorkerRecord[]> {
  const live: WorkerRecord[] = [];
  for (const worker of await readWorkers(commit.sql, 'endedAt IS NULL')) {
    if (worker.id === exceptId || isAlive(worker, commit.rules.settings.leaseTime, commit.now)) live.push(worker);
    else await retire(commit, worker);
  }
  return live;
}
