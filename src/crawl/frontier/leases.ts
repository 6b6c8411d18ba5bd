import type { CommitBatch } from '../../catalog/commit-batch.js';
import { type HostRecord, LANE_NAMES, type Lane } from '../../model/index.js';
import { requestReviews } from '../incidents/review-table.js';
import { retryFailed } from './sweep.js';
import type { HostNote, SharedRobots, SyncResult } from './sync.js';

/*
 * A host has one owner at a time. Each lease has a new token, and whatever is sent under an older one is refused, so a
 * worker that was taken for dead can do no harm when it wakes.
 */

/** A host is leased this long before it may be asked, so that its URLs are loaded by then. */
const LEAD = 1000;

export async function noteHosts(commit: CommitBatch, workerId: string, notes: HostNote[]): Promise<void> {
  await commit.loadHosts(notes.map(({ name }) => name));
  for (const { name, token, wait, release, recovered, ...condition } of notes) {
    const host = await commit.host(name);
    if (host.owner !== workerId || host.token !== token) continue;
    const turned = condition.abandoned > host.abandoned || (condition.health === 'ok' && host.health !== 'ok');
    if (turned && host.documents) await requestReviews(commit, [name]);
    Object.assign(host, condition, { nextAt: commit.now + Math.ceil(wait), owner: release ? null : workerId });
    if (recovered) await retryFailed(commit, name);
  }
}

/** SQL for "has URLs in these lanes", or nothing if no host has. */
function hasWork({ state }: CommitBatch, lanes: Lane[]): string | undefined {
  const filled = lanes.filter((lane) => state.lanes[lane] > 0);
  return filled.length ? `pending > 0 AND ${filled.map((lane) => LANE_NAMES[lane]).join(' + ')} > 0` : undefined;
}

/** SQL for "has not used up its part of the session". */
function hasBudget({ state, rules }: CommitBatch): string {
  const cap = rules.settings.sessionUrlsPerHost;
  return cap === null ? '' : `AND (session <> ${state.session.number} OR sessionUrls < ${cap})`;
}

/** Whether any host that is worth waiting for has URLs in these lanes. */
export async function anyWork(commit: CommitBatch, lanes: Lane[], inThisSession = false): Promise<boolean> {
  const work = hasWork(commit, lanes);
  if (!work) return false;
  const usable = inThisSession ? `${hasBudget(commit)} AND (health = 'ok' OR nextAt <= ${commit.now})` : '';
  return (await commit.sql.all(`SELECT name FROM hosts WHERE abandoned = 0 AND ${work} ${usable} LIMIT 1`)).length > 0;
}

/** A larger robots.txt is fetched again, so that the reply to a sync stays small. In characters of base64. */
const LARGEST_SHARED_ROBOTS = 32_000;

/** What was read in this run and round, under these settings, so that a handover costs a host no further request. */
async function robotsOf({ sql, state, now }: CommitBatch, hosts: HostRecord[]): Promise<SharedRobots[]> {
  if (!hosts.length) return [];
  return sql.all<SharedRobots>(
    `SELECT origin, body, ${now} - fetchedAt AS age FROM robots
     WHERE origin IN ? AND epoch = ? AND fetchedAt > ? AND length(body) <= ${LARGEST_SHARED_ROBOTS}`,
    hosts.flatMap(({ name }) => [`http://${name}`, `https://${name}`]),
    state.epoch,
    Math.max(state.round.startedAt, state.run?.startedAt ?? now),
  );
}

/** Brings a worker up to its share of the hosts, taking those that have waited longest. */
export async function lease(
  commit: CommitBatch,
  workerId: string,
  lanes: Lane[],
  workers: number,
): Promise<Pick<SyncResult, 'hosts' | 'robots' | 'share' | 'crowded'>> {
  const { sql, state, now } = commit;
  const { activeHosts, requestQueue, sessionHosts } = commit.rules.settings;
  const fair = Math.ceil(Math.min(state.counts.busyHosts, sessionHosts ?? Number.POSITIVE_INFINITY) / workers);
  const share = Math.min(activeHosts, requestQueue, Math.max(1, fair));
  const hosts = await sql.all<HostRecord>('SELECT * FROM hosts WHERE owner = ?', workerId);
  const work = hasWork(commit, lanes);
  if (!work) return { hosts, robots: [], share, crowded: false };

  // A host that has run dry is about to be let go, and takes no part of a fair share.
  let room = Math.min(share - hosts.filter(({ pending }) => pending).length, activeHosts - hosts.length);
  if (sessionHosts !== null) {
    const [all] = await sql.all<{ n: number }>('SELECT COUNT(*) AS n FROM hosts WHERE owner IS NOT NULL');
    room = Math.min(room, sessionHosts - (all?.n ?? 0));
  }
  room = Math.max(0, room);
  const free = await commit.hostsWhere(
    `${work} AND owner IS NULL AND nextAt <= ? ${hasBudget(commit)} ORDER BY nextAt LIMIT ? FOR UPDATE SKIP LOCKED`,
    now + LEAD,
    room + 1,
  );
  const taken = free.slice(0, room);
  const robots = await robotsOf(commit, workers > 1 ? taken.filter(({ token }) => token > 0) : []);
  for (const host of taken) Object.assign(host, { owner: workerId, token: ++state.last.token });
  return { hosts: [...hosts, ...taken], robots, share, crowded: free.length > room };
}

/** Running again is the operator's way to say "try now", except where a host has asked for a longer rest. */
export async function reviveHosts({ sql, now, rules }: CommitBatch): Promise<void> {
  await sql.run(
    `UPDATE hosts SET nextAt = ?, setbacks = 0, waited = 0, abandoned = 0 WHERE health <> 'ok' AND health = 'dead'`,
    now,
  );
  await sql.run(
    `UPDATE hosts SET waited = 0, abandoned = CASE WHEN nextAt > ? THEN 1 ELSE 0 END WHERE health <> 'ok' AND health = 'paused'`,
    now + Math.ceil(rules.settings.hostWait),
  );
}
