import type { Overview } from '../crawl/reports.js';
import type { FollowerNote, FollowerStage, Following } from './protocol.js';
import { isAtWork, replicationState } from './replica.js';

/** A follower asks at least every few seconds, so one that has been silent for this long has gone. */
const SILENCE = 15_000;

const FLAGS = { requesting: 'request-rebase', receiving: 'receive-rebase', checking: 'sanitize-rebase' } as const;
type RebaseFlag = (typeof FLAGS)[keyof typeof FLAGS] | 'copy-rebase';

const seconds = (ms: number): number => Math.floor(ms / 1000);
const connected = (on: boolean): { connected?: 'connected' } => (on ? { connected: 'connected' } : {});

const remoteNode = ({ url, stage, received, applied, head, heardAt, error, holder }: Following) => ({
  url,
  state: stage,
  ...connected(holder !== null && error === null && heardAt !== null),
  ...(received && { position: received.position }),
  ...(applied !== null && { applied }),
  ...(head !== null && { head }),
  ...(heardAt !== null && { 'last-contact-time': seconds(heardAt) }),
  ...(error !== null && { error }),
});

/** The rebase flags and the remote children of `crawler-status`. Positions are cursors of the source's change feed. */
export function rebaseStatus({ state, now }: Overview, followers: FollowerNote[], leaseTime: number) {
  const { last } = state;
  const { following } = replicationState(state);
  if (following && !isAtWork(following, leaseTime, now)) following.holder = null;
  const remotes = following ? [remoteNode(following)] : [];
  const clients = followers
    .filter(({ stage }) => stage !== 'probing')
    .map(({ id, name, stage, position, seenAt }) => ({
      id,
      name,
      state: stage as FollowerStage,
      ...connected(now - seenAt < SILENCE),
      position,
      head: last.change,
      'last-contact-time': seconds(seenAt),
    }))
    .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
  const raised: RebaseFlag[] = [];
  if (following?.holder && following.stage !== 'following') raised.push(FLAGS[following.stage]);
  if (clients.some((one) => one.connected && (one.state === 'requesting' || one.state === 'receiving')))
    raised.push('copy-rebase');
  const nodes = { 'crawl-remote-status': remotes, 'crawl-client-status': clients };
  return {
    ...(Object.fromEntries(raised.map((name) => [name, name])) as { [Name in RebaseFlag]?: Name }),
    ...nodes,
    'crawl-remote-all-status': { 'n-servers': remotes.length, 'n-clients': clients.length, ...nodes },
  };
}
