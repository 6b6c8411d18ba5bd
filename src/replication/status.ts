import { z } from 'zod';
import { countFields, flagFields, statusFlag, timeField, toSeconds } from '../catalog/index.js';
import type { Overview, Store } from '../crawl/index.js';
import type { Settings } from '../settings/index.js';
import {
  FOLLOWER_STAGES,
  type FollowerStage,
  type Following,
  hasLiveHolder,
  readFollowers,
  replicationState,
} from './state.js';

/** A follower asks at least every few seconds, so one that has been silent for this long is taken to have gone. */
const MAX_SILENCE = 15_000;

const sourceNode = ({ url, stage, received, applied, head, heardAt, error }: Following, isHeld: boolean) => ({
  url,
  state: stage,
  ...statusFlag('connected', isHeld && error === null && heardAt !== null),
  ...(received && { position: received.position }),
  ...(applied !== null && { applied }),
  ...(head !== null && { head }),
  ...(heardAt !== null && { 'last-contact-time': toSeconds(heardAt) }),
  ...(error !== null && { error }),
});

/** The rebase flags and the remote children of `crawler-status`. Positions are cursors of the source's change feed. */
export async function replicationStatus(store: Store, { state, now }: Overview, { leaseTime }: Settings) {
  const { following } = replicationState(state);
  const stage = following && hasLiveHolder(following, leaseTime, now) ? following.stage : undefined;
  const sources = following ? [sourceNode(following, stage !== undefined)] : [];
  const followers = (store.upgrading ? [] : await readFollowers(store.db, now))
    .filter(({ stage }) => stage !== 'probing')
    .map(({ id, name, stage, position, seenAt }) => ({
      id,
      name,
      state: stage as FollowerStage,
      ...statusFlag('connected', now - seenAt < MAX_SILENCE),
      position,
      head: state.last.change,
      'last-contact-time': toSeconds(seenAt),
    }))
    .sort((a, b) => a.name.localeCompare(b.name) || a.id.localeCompare(b.id));
  const isCopied = followers.some((one) => one.connected && (one.state === 'requesting' || one.state === 'receiving'));
  const nodes = { 'crawl-remote-status': sources, 'crawl-client-status': followers };
  return {
    ...statusFlag('request-rebase', stage === 'requesting'),
    ...statusFlag('receive-rebase', stage === 'receiving'),
    ...statusFlag('sanitize-rebase', stage === 'checking'),
    ...statusFlag('copy-rebase', isCopied),
    ...nodes,
    'crawl-remote-all-status': { 'n-servers': sources.length, 'n-clients': followers.length, ...nodes },
  };
}

export function replicationStatusFields() {
  const link = { state: z.enum(FOLLOWER_STAGES), ...flagFields('connected') };
  const progress = { ...countFields('position', 'head'), 'last-contact-time': timeField() };
  const optional = z.object({ ...progress, applied: z.int(), error: z.string() }).partial().shape;
  const nodes = {
    'crawl-remote-status': z.array(z.object({ url: z.string(), ...link, ...optional })),
    'crawl-client-status': z.array(z.object({ id: z.string(), name: z.string(), ...link, ...progress })),
  };
  return {
    ...flagFields('request-rebase', 'receive-rebase', 'sanitize-rebase', 'copy-rebase'),
    ...nodes,
    'crawl-remote-all-status': z.object({ ...countFields('n-servers', 'n-clients'), ...nodes }),
  };
}
