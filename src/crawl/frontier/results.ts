/* The first part of a sync: what a worker has brought goes into the store. */

import type { CommitBatch } from '../../catalog/index.js';
import { Flag, type UrlRecord, type Visit } from '../../model/index.js';
import { isLinkCheck, openLanes } from '../../policy/index.js';
import { recordChecks } from '../link-checks/answers.js';
import { VisitRecorder } from '../record/visit-recorder.js';
import { recordRobots } from '../sitemaps/from-robots.js';
import { recordListing } from '../sitemaps/listings.js';
import type { Keepers } from './forwarding.js';
import { noteHosts } from './leases.js';
import type { SyncRequest, SyncResult } from './sync.js';

/** A visit commits at most once: it is discarded unless its URL is still queued as it was, under the same lease. */
async function commitVisits(
  commit: CommitBatch,
  { visits, worker }: SyncRequest,
  keepers: Keepers,
  checks: [UrlRecord, Visit][],
): Promise<SyncResult['outcomes']> {
  const recorder = new VisitRecorder(commit);
  const [forwarded] = await Promise.all([keepers.receive(), recorder.prepare(visits)]);
  recorder.addForwarded(forwarded);
  const outcomes: SyncResult['outcomes'] = [];
  for (const visit of visits) {
    const record = commit.get(visit.key);
    const host = record && (await commit.host(record.host));
    const valid =
      record?.queueVersion === visit.queueVersion &&
      host?.owner === worker.id &&
      host.leaseToken === visit.leaseToken &&
      record.lane !== null &&
      openLanes(commit.state, commit.rules.settings, false).includes(record.lane);
    if (!valid) outcomes.push(null);
    else if (isLinkCheck(record)) {
      checks.push([record, visit]);
      outcomes.push(record.outcome);
    } else if (visit.familyClosed) outcomes.push(await recorder.admitOrRefuse(record));
    else if (record.flags & Flag.staged) {
      commit.requireAlone();
      for (const { takeVisit } of commit.features) await takeVisit?.(commit, record, visit);
      outcomes.push(visit.outcome);
    } else {
      const { record: final } = await recorder.record(record, visit);
      outcomes.push(visit.outcome === 'unchanged' ? visit.outcome : final.outcome);
    }
  }
  await recorder.finish(keepers);
  return outcomes;
}

async function defer(commit: CommitBatch, keys: string[]): Promise<void> {
  await commit.load(keys);
  for (const record of keys.map((key) => commit.get(key))) if (record) record.queueOrder = commit.now;
}

/** Results that were got under other settings are discarded, as are all while the collection is read-only. */
export const isCurrent = ({ state }: CommitBatch, { settingsVersion }: SyncRequest): boolean =>
  settingsVersion === state.settingsVersion && !state.readOnly;

export async function commitResults(
  commit: CommitBatch,
  request: SyncRequest,
  keepers: Keepers,
): Promise<SyncResult['outcomes']> {
  if (!isCurrent(commit, request)) {
    await noteHosts(commit, request.worker.id, request.hosts);
    return request.visits.map(() => null);
  }
  // robots.txt is recorded first, so that sitemaps are queued before a seed's links however results are split into
  // commits.
  await recordRobots(commit, request.robots);
  const checks: [UrlRecord, Visit][] = [];
  const outcomes = await commitVisits(commit, request, keepers, checks);
  for (const listing of request.listings) await recordListing(commit, listing, request.revisits);
  await defer(commit, request.deferred);
  await noteHosts(commit, request.worker.id, request.hosts);
  await recordChecks(commit, checks);
  return outcomes;
}
