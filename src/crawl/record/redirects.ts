import type { CommitBatch } from '../../catalog/index.js';
import { Flag, Lane, type UrlRecord, urlKey, type Visit } from '../../model/index.js';
import { type Decision, sameDomain } from '../../policy/index.js';
import { applyRules, extendScope, noteShorterPath, recordFor } from '../frontier/admission.js';
import { holdRedirect } from '../incidents/holds.js';
import { rootsOf } from '../seeds/seeds.js';
import { countVisit } from '../sessions/periods.js';
import { forgetValidators, refusedByRule, settle } from './settle.js';

/** The record of a redirect's target. It costs no hop, and within a domain it is a seed or enqueued like its source. */
async function targetOf(commit: CommitBatch, source: UrlRecord, url: string): Promise<UrlRecord> {
  const target = recordFor(commit, urlKey(url), url, source.hops, source.id, source.unlinkedAt);
  noteShorterPath(commit, target, source.hops, source.id);
  target.flags |= source.flags & Flag.seedLink;
  if (source.flags & (Flag.seed | Flag.enqueued) && sameDomain(source.key, target.key)) {
    target.flags |= source.flags & Flag.enqueued;
    if (source.flags & Flag.seed && !(target.flags & Flag.seed)) {
      target.flags |= Flag.seed;
      target.parentId = source.id;
      forgetValidators(target);
      // A target that redirects too must be visited again, because only a visit extends the scope to its own target.
      if (target.outcome === 'redirect') commit.queue(target, Lane.pass);
      await extendScope(commit, target, rootsOf(target));
    }
  }
  return target;
}

/**
 * Records the redirects that a visit followed itself. Returns the record to which its reply belongs, or nothing if
 * that record was deleted or pushed, or is owned by an enqueue operation.
 */
export async function recordFollowedRedirects(
  commit: CommitBatch,
  visited: UrlRecord,
  visit: Visit,
): Promise<UrlRecord | undefined> {
  if (!visit.redirects || visited.flags & Flag.sitemap) return visited;
  if (urlKey(visit.finalUrl) === visited.key) {
    if (visit.finalUrl.length < visited.url.length && !visited.documents) visited.url = visit.finalUrl;
    return visited;
  }
  const final = await targetOf(commit, visited, visit.finalUrl);
  const formerTarget = visited.target;
  const { at: visitedAt, tries, crawlDelay, redirects, firstStatus: status } = visit;
  Object.assign(visited, { visitedAt, tries, crawlDelay, redirects, status, failures: 0, target: final.key });
  Object.assign(visited, { bytes: null, characters: null, contentType: null });
  visited.flags = (visited.flags & ~(Flag.processed | Flag.shell | Flag.proxied)) | (visit.proxied ? Flag.proxied : 0);
  forgetValidators(visited);
  await holdRedirect(commit, visited, formerTarget, visitedAt);
  await settle(commit, visited, 'redirect', null);
  commit.logVisit(visited, false);
  if (final.flags & (Flag.staged | Flag.pushed) || final.outcome === 'deleted') return;
  // The visit followed these redirects past the rules, and the next sweep would otherwise delete what it found.
  final.flags |= visited.flags & Flag.allowed;
  final.chain = visited.chain + redirects;
  return final;
}

/** Gives a record to each unknown URL that a visit passed in a redirect loop. A known one has a visit of its own. */
export async function recordLoop(commit: CommitBatch, source: UrlRecord, visit: Visit): Promise<void> {
  if (source.flags & Flag.sitemap) return;
  for (const url of visit.loop ?? []) {
    if (await commit.find(urlKey(url))) continue;
    const step = recordFor(commit, urlKey(url), url, source.hops, source.id, source.unlinkedAt);
    Object.assign(step, { visitedAt: visit.at, tries: 1, status: visit.status });
    await settle(commit, step, 'redirect-loop', visit.detail);
    commit.logVisit(step, false);
    await countVisit(commit, step, { ...visit, wireBytes: 0 }, false, 'pending');
  }
}

/** The number of redirects by which the stored records lead from `start` back to `source`, or 0. */
async function loopLength(commit: CommitBatch, source: UrlRecord, start: UrlRecord): Promise<number> {
  let at: UrlRecord | undefined = start;
  for (let length = 1; at && length <= commit.rules.settings.maxRedirects; length++) {
    if (at === source) return length;
    at = at.outcome === 'redirect' && at.lane === null && at.target ? await commit.find(at.target) : undefined;
  }
  return 0;
}

/** Records a redirect whose target gets a visit of its own, under its own host's lease, robots.txt and pace. */
export async function recordRedirect(
  commit: CommitBatch,
  source: UrlRecord,
  visit: Visit,
  formerTarget: string | null,
  lane: Lane,
): Promise<Decision> {
  const location = visit.location as string;
  const target = await targetOf(commit, source, location);
  const loop = await loopLength(commit, source, target);
  if (loop && source.chain >= loop) return { outcome: 'redirect-loop', detail: `${location} leads back here` };

  const fresh = target.lane === null && (target.outcome === 'pending' || refusedByRule(target));
  // What is stored may be out of date, or a cookie set on the way may end the loop, so the loop is fetched once more.
  if (loop) commit.queue(target, lane, -1);
  else if (fresh) await applyRules(commit, [target], lane === Lane.revisit ? Lane.pass : lane);
  if (target.lane !== null && (loop || fresh)) Object.assign(target, { chain: source.chain + 1, queueOrder: -1 });
  source.target = target.key;
  source.redirects = 1;
  await holdRedirect(commit, source, formerTarget, visit.at);
  const leavesDomain = source.flags & Flag.seed && target.outcome === 'out-of-scope';
  return {
    outcome: 'redirect',
    detail: leavesDomain ? "it leaves the seed's domain, perhaps for a sign-on page" : visit.detail,
  };
}
