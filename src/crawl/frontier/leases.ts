import { sql } from 'kysely';
import { type CommitBatch, type Condition, HAS_PENDING, type HostQuery, IS_TROUBLED } from '../../catalog/index.js';
import { type HostRecord, LANE_NAMES, Lane } from '../../model/index.js';
import { requestReviews } from '../incidents/review-table.js';
import { hasForwardedLinks } from './forwarding.js';
import { retryFailed } from './sweep.js';
import type { HostNote, SharedRobots, SyncResult } from './sync.js';

/*
 * A host has one owner at a time. Each lease has a new fencing token, and whatever is sent under an older token is
 * refused. So a worker that was taken for dead can do no harm when it wakes.
 */

/** A host is leased this long before it may be asked, so that its URLs are loaded by then. */
const LEAD = 1000;

export async function noteHosts(commit: CommitBatch, workerId: string, notes: HostNote[]): Promise<void> {
  await commit.hosts.load(notes.map(({ name }) => name));
  for (const { name, leaseToken, wait, release, recovered, ...condition } of notes) {
    const host = await commit.host(name);
    if (host.owner !== workerId || host.leaseToken !== leaseToken) continue;
    const turned = condition.abandoned > host.abandoned || (condition.health === 'ok' && host.health !== 'ok');
    if (turned && host.documents) await requestReviews(commit, [name]);
    Object.assign(host, condition, { nextAt: commit.now + Math.ceil(wait), owner: release ? null : workerId });
    if (recovered) await retryFailed(commit, name);
  }
}

/** The condition that a host has URLs in these lanes, or nothing if no host has any. */
function hasWork({ state }: CommitBatch, lanes: Lane[]): Condition | undefined {
  const counts = lanes.filter((lane) => state.lanes[lane] > 0).map((lane) => sql.ref(LANE_NAMES[lane]));
  return counts.length ? sql`${HAS_PENDING} AND ${sql.join(counts, sql` + `)} > 0` : undefined;
}

/** The condition that a host has not used up its part of the session. */
function hasBudget({ state, rules }: CommitBatch): Condition {
  const cap = rules.settings.sessionUrlsPerHost;
  return cap === null ? sql`true` : sql`(session <> ${state.session.number} OR "sessionUrls" < ${cap})`;
}

/** Whether any host that is worth waiting for has URLs in these lanes. */
export async function anyWork(commit: CommitBatch, lanes: Lane[], inThisSession = false): Promise<boolean> {
  const work = hasWork(commit, lanes);
  if (!work && !(lanes.includes(Lane.pass) && hasForwardedLinks(commit.state))) return false;
  const hosts = commit.db
    .selectFrom('hosts')
    .select('name')
    .where('abandoned', '=', 0)
    .where(work ?? sql<boolean>`false`);
  const usable = hosts.where(hasBudget(commit)).where((eb) => eb('health', '=', 'ok').or('nextAt', '<=', commit.now));
  if (await commit.db.exists(inThisSession ? usable : hosts)) return true;
  // Another commit may have taken the last URL off the queue and forwarded its links.
  commit.requireAlone();
  return false;
}

/** The limit is in characters of base64. A larger robots.txt is fetched again, so that the reply to a sync stays small. */
const MAX_SHARED_ROBOTS = 32_000;

/**
 * Returns the robots.txt files that were read in this run and round under these settings, so that a host that changes
 * owner is not asked for them again.
 */
async function robotsOf({ db, state, now }: CommitBatch, hosts: HostRecord[]): Promise<SharedRobots[]> {
  if (!hosts.length) return [];
  const origins = hosts.flatMap(({ name }) => [`http://${name}`, `https://${name}`]);
  const files = await db
    .selectFrom('robots')
    .selectAll()
    .where('origin', 'in', origins)
    .where('settingsVersion', '=', state.settingsVersion)
    .where('fetchedAt', '>', Math.max(state.round.startedAt, state.run?.startedAt ?? now))
    .where(sql`length(body)`, '<=', MAX_SHARED_ROBOTS)
    .execute();
  return files.map(({ origin, body, fetchedAt }) => ({ origin, body, age: now - fetchedAt }));
}

/** Leases hosts to a worker until it has its share. The hosts that have waited longest go first. */
export async function lease(
  commit: CommitBatch,
  workerId: string,
  lanes: Lane[],
  workers: number,
): Promise<Pick<SyncResult, 'hosts' | 'robots' | 'share' | 'crowded'>> {
  const { db, state, now } = commit;
  const { activeHosts, requestQueue, sessionHosts } = commit.rules.settings;
  const fair = Math.ceil(Math.min(state.counts.busyHosts, sessionHosts ?? Number.POSITIVE_INFINITY) / workers);
  const share = Math.min(activeHosts, requestQueue, Math.max(1, fair));
  const hosts = await db.selectFrom('hosts').selectAll().where('owner', '=', workerId).execute();
  const work = hasWork(commit, lanes);
  if (!work) return { hosts, robots: [], share, crowded: false };

  // A host with no URLs left is about to be released, so it does not count towards the share.
  let room = Math.min(share - hosts.filter(({ pending }) => pending).length, activeHosts - hosts.length);
  if (sessionHosts !== null) {
    const leased = await db.count(db.selectFrom('hosts').select('name').where('owner', 'is not', null));
    room = Math.min(room, sessionHosts - leased);
  }
  room = Math.max(0, room);
  const ready = (all: HostQuery): HostQuery =>
    all
      .where(work)
      .where('owner', 'is', null)
      .where('nextAt', '<=', now + LEAD)
      .where(hasBudget(commit))
      .orderBy('nextAt');
  const free = await db.count(ready(db.selectFrom('hosts').selectAll()).limit(room + 1));
  const wanted = Math.min(free, room);
  if (wanted && sessionHosts !== null) commit.requireAlone();
  const taken = wanted ? await commit.hosts.claim((all) => ready(all).limit(wanted)) : [];
  const robots = await robotsOf(commit, workers > 1 ? taken.filter(({ leaseToken }) => leaseToken > 0) : []);
  for (const host of taken) Object.assign(host, { owner: workerId, leaseToken: ++state.last.leaseToken });
  return { hosts: [...hosts, ...taken], robots, share, crowded: free > room };
}

/**
 * Has dead hosts tried at once: those that are named, or else all. Their leases end, so that their owners forget the
 * backoff too. The commit batch must not have loaded these hosts.
 */
export async function reviveDeadHosts({ db, now }: CommitBatch, names?: string[]): Promise<void> {
  const dead = db.updateTable('hosts').where(IS_TROUBLED).where('health', '=', 'dead');
  const chosen = names ? dead.where('name', 'in', names) : dead;
  await chosen.set({ nextAt: now, setbacks: 0, waited: 0, abandoned: 0, owner: null }).execute();
}

/** A new run means "try now", so dead hosts are tried at once. A host that asked for a long pause keeps it. */
export async function reviveHosts(commit: CommitBatch): Promise<void> {
  const { db, now, rules } = commit;
  await reviveDeadHosts(commit);
  const troubled = db.updateTable('hosts').where(IS_TROUBLED);
  const abandoned = sql<number>`CASE WHEN "nextAt" > ${now + Math.ceil(rules.settings.hostWait)} THEN 1 ELSE 0 END`;
  await troubled.set({ waited: 0, abandoned }).where('health', '=', 'paused').execute();
}
