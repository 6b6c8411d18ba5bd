import type { Replica } from '../app/store/store.js';
import type { CommitBatch } from '../catalog/commit-batch.js';
import { readMeta, writeMeta } from '../catalog/meta.js';
import type { Transact } from '../catalog/transaction.js';
import { liveWorkers, processExists } from '../crawl/frontier/workers.js';
import type { Sql } from '../db/database.js';
import { isThisMachine } from '../db/machine.js';
import { DAY, JobError } from '../model/index.js';
import { applyStaged, stage } from './apply.js';
import type { FeedMark, FeedPage, FollowerNote, Following } from './protocol.js';

const FOLLOWERS_KEPT = 100;
const AFRESH = { stage: 'requesting', received: null } satisfies Partial<Following>;

const isHeld = ({ holder }: Following, leaseTime: number, now: number): boolean =>
  holder !== null && now - holder.seenAt <= leaseTime && processExists(holder);

/** For status. A holder cannot renew its lease during a long swap, so one on this machine is judged by its process. */
export const isAtWork = (following: Following, leaseTime: number, now: number): boolean =>
  isHeld(following, isThisMachine(following.holder?.machine) ? Number.POSITIVE_INFINITY : leaseTime, now);

export const readFollowers = async (sql: Sql, now: number): Promise<FollowerNote[]> =>
  ((await readMeta<FollowerNote[]>(sql, 'followers')) ?? []).filter(({ seenAt }) => now - seenAt < DAY);

/** No crawler runs on a follower, so whoever owns an outlet is a holder. */
const releaseOutlets = (sql: Sql): Promise<void> => sql.run('UPDATE outlets SET owner = NULL');

function refuseChange({ state }: CommitBatch): void {
  if (state.readOnly) throw new JobError('read-only', 'The collection is read-only. Turn that off to let it follow.');
}

/**
 * Pages gather in the staging table until they add up to one committed state of the source, and are then applied in
 * one commit. So a follower only ever shows what its source once showed, which no page-by-page reading of a compacted
 * feed could promise: one member of an atomic group may have moved to the feed's end.
 */
async function receive(commit: CommitBatch, following: Following, page: FeedPage): Promise<void> {
  const { sql, now } = commit;
  if (page.restarted || page.entries.length) refuseChange(commit);
  if (page.restarted) await sql.run('DELETE FROM staging');
  const before = page.restarted ? 'requesting' : following.stage;
  await stage(sql, page.entries);
  Object.assign(following, { received: page.next, head: page.head, heardAt: now, error: null });
  if (before === 'requesting' || before === 'receiving') {
    following.stage = page.documents === null ? 'receiving' : 'checking';
  } else if (page.documents !== null) {
    if (before === 'checking') refuseChange(commit);
    await applyStaged(commit, before === 'checking', page.documents);
    commit.state.transform = page.transformed ? { digest: null, backlog: null } : null;
    Object.assign(following, { stage: 'following', applied: page.next.position });
  }
}

const sameMark = (a: FeedMark | null, b: FeedMark | null): boolean =>
  a?.sourceId === b?.sourceId && a?.position === b?.position;

export function createReplica(transact: Transact): Replica {
  /** Does nothing, and returns null, for one that is not the holder or is no longer. */
  const asHolder = (holderId: string, work: (commit: CommitBatch, following: Following) => Promise<void>) =>
    transact(async ({ commit }) => {
      const { following } = commit.state;
      if (following?.holder?.id !== holderId) return null;
      following.holder.seenAt = commit.now;
      await work(commit, following);
      return following;
    });

  return {
    follow: ({ id, url, token }) =>
      transact(async ({ commit }) => {
        const { sql, state } = commit;
        refuseChange(commit);
        if ((await liveWorkers(commit)).length)
          throw new JobError('busy', 'Another process is crawling the collection. Stop it, then ask again.');
        await writeMeta(sql, 'sourceToken', token);
        await sql.run('DELETE FROM staging');
        state.following = { id, url, ...AFRESH, applied: null, head: null, heardAt: null, error: null, holder: null };
        state.serving = null;
      }),

    unfollow: () =>
      transact(async ({ commit: { sql, state } }) => {
        if (!state.following) return;
        state.following = null;
        await sql.run(`DELETE FROM meta WHERE name = 'sourceToken'`);
        await sql.run('DELETE FROM staging');
        await releaseOutlets(sql);
      }),

    hold: (holder) =>
      transact(async ({ commit: { sql, state, rules, now } }) => {
        const { following } = state;
        if (!following) return null;
        if (following.holder?.id !== holder.id) {
          if (isHeld(following, rules.settings.leaseTime, now)) return null;
          await releaseOutlets(sql);
        }
        following.holder = { ...holder, seenAt: now };
        return { following, token: (await readMeta<string>(sql, 'sourceToken')) ?? '' };
      }),

    release: async (holderId) =>
      void (await asHolder(holderId, async (_, following) => {
        following.holder = null;
      })),

    receive: (holderId, from, page) =>
      asHolder(holderId, async (commit, following) => {
        if (sameMark(from, following.received)) await receive(commit, following, page);
      }),

    fail: async (holderId, error, startAgain) =>
      void (await asHolder(holderId, async ({ sql }, following) => {
        Object.assign(following, { error }, startAgain && AFRESH);
        if (startAgain) await sql.run('DELETE FROM staging');
      })),

    noteFollower: (note) =>
      transact(async ({ commit: { sql, now } }) => {
        const others = (await readFollowers(sql, now)).filter(({ id }) => id !== note.id);
        await writeMeta(sql, 'followers', [{ ...note, seenAt: now }, ...others].slice(0, FOLLOWERS_KEPT));
      }),
  };
}
