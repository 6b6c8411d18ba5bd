import { type CommitBatch, defineWriter, type StoreFeature } from '../catalog/index.js';
import {
  isPruningDue,
  liveWorkers,
  prune,
  type Store,
  transformState,
  writeCredentialHistory,
} from '../crawl/index.js';
import { releaseConsumers } from '../delivery/index.js';
import { type CrawlState, JobError, type WorkerIdentity } from '../model/index.js';
import { applyStaged, STAGING, stage } from './apply.js';
import type { FeedMark, FeedPage } from './protocol.js';
import { type FollowerNote, type Following, isHeld, readFollowers, replicationState } from './state.js';

/** Seine 0.1 did not tell a follower of its source's credentials, so the follower must assume that there are some. */
const UNKNOWN_CREDENTIALS = ['any that its source has'];

const SOURCE_KEY = 'sourceToken';

const MAX_FOLLOWERS = 100;
const NEW_SNAPSHOT = { stage: 'requesting', received: null } satisfies Partial<Following>;

export function refuseIfCannotFollow(state: CrawlState): void {
  if (state.readOnly) throw new JobError('read-only', 'The collection is read-only. Turn that off to let it follow.');
}

/**
 * Pages gather in the staging table until they add up to one committed state of the source, and are then applied in
 * one commit. So a follower only ever shows what its source once showed, which no page-by-page reading of a compacted
 * feed could promise: one member of an atomic group may have moved to the feed's end.
 */
async function receive(commit: CommitBatch, following: Following, page: FeedPage): Promise<void> {
  const { db, now } = commit;
  if (page.restarted || page.entries.length) refuseIfCannotFollow(commit.state);
  if (page.restarted) await db.deleteFrom('staging').execute();
  const before = page.restarted ? 'requesting' : following.stage;
  await stage(db, page.entries);
  Object.assign(following, { received: page.next, head: page.head, heardAt: now, error: null });
  if (before === 'requesting' || before === 'receiving') {
    following.stage = page.documents === null ? 'receiving' : 'checking';
  } else if (page.documents !== null) {
    if (before === 'checking') refuseIfCannotFollow(commit.state);
    await applyStaged(commit, before === 'checking', page.documents);
    await writeCredentialHistory(db, page.credentials ?? UNKNOWN_CREDENTIALS);
    transformState(commit.state).transform = page.transformed ? { digest: null, backlog: null } : null;
    Object.assign(following, { stage: 'following', applied: page.next.position });
  }
}

const sameMark = (a: FeedMark | null, b: FeedMark | null): boolean =>
  a?.sourceId === b?.sourceId && a?.position === b?.position;

/** The writes of a follower and of a source. No crawler runs on a follower, so its consumers belong to the holder of its lease. */
const replicationWriter = defineWriter('replication', ({ transact }) => {
  /** Does nothing, and returns null, for one that is not the holder or is no longer. */
  const asHolder = (holderId: string, work: (commit: CommitBatch, following: Following) => Promise<void>) =>
    transact(async (commit) => {
      const { following } = replicationState(commit.state);
      if (following?.holder?.id !== holderId) return null;
      following.holder.seenAt = commit.now;
      await work(commit, following);
      return following;
    });

  return {
    /** Begins a snapshot. The documents stay as they are until the source's have all arrived. */
    follow: ({ id, url, token }: { id: string; url: string; token: string }) =>
      transact(async (commit) => {
        const { db, state } = commit;
        refuseIfCannotFollow(commit.state);
        if ((await liveWorkers(commit)).length)
          throw new JobError('busy', 'Another process is crawling the collection. Stop it, then ask again.');
        await db.writeMeta(SOURCE_KEY, token);
        await db.deleteFrom('staging').execute();
        const noProgress = { applied: null, head: null, heardAt: null, error: null, holder: null };
        replicationState(state).following = { id, url, ...NEW_SNAPSHOT, ...noProgress };
        state.serving = null;
      }),

    unfollow: () =>
      transact(async ({ db, state }) => {
        if (!state.following) return;
        state.following = null;
        await db.deleteFrom('meta').where('name', '=', SOURCE_KEY).execute();
        await db.deleteFrom('staging').execute();
        await releaseConsumers(db);
      }),

    /** Takes or renews the lease on following. Returns null if another process has it, or there is no source. */
    hold: (holder: WorkerIdentity) =>
      transact(async ({ db, state, rules, now }) => {
        const { following } = replicationState(state);
        if (!following) return null;
        if (following.holder?.id !== holder.id) {
          if (isHeld(following, rules.settings.leaseTime, now)) return null;
          await releaseConsumers(db);
        }
        following.holder = { ...holder, seenAt: now };
        return { following, token: (await db.readMeta<string>(SOURCE_KEY)) ?? '' };
      }),

    release: async (holderId: string) =>
      void (await asHolder(holderId, async (_, following) => {
        following.holder = null;
      })),

    /** Takes the page that follows `from`. Throws `mismatch`, and changes nothing, if the copy fails its check. */
    receive: (holderId: string, from: FeedMark | null, page: FeedPage) =>
      asHolder(holderId, async (commit, following) => {
        if (sameMark(from, following.received)) await receive(commit, following, page);
        // No crawler runs here to do it.
        if (isPruningDue(commit.state, commit.rules.settings, commit.now)) await prune(commit);
      }),

    fail: async (holderId: string, error: string, startAgain: boolean) =>
      void (await asHolder(holderId, async ({ db }, following) => {
        Object.assign(following, { error }, startAgain && NEW_SNAPSHOT);
        if (startAgain) await db.deleteFrom('staging').execute();
      })),

    noteFollower: (note: Omit<FollowerNote, 'seenAt'>) =>
      transact(async ({ db, now }) => {
        const others = (await readFollowers(db, now)).filter(({ id }) => id !== note.id);
        await db.writeMeta('followers', [{ ...note, seenAt: now }, ...others].slice(0, MAX_FOLLOWERS));
      }),
  };
});

export const replicationOf = (store: Store) => store.use(replicationWriter);

export const replicationFeature: StoreFeature = {
  tables: [STAGING],
  writers: [replicationWriter],
  secrets: [SOURCE_KEY],
  migrations: {
    async 3(db) {
      if ((await db.readMeta<CrawlState>('state'))?.following) await writeCredentialHistory(db, UNKNOWN_CREDENTIALS);
    },
  },
};
