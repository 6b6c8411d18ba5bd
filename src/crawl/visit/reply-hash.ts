import { hash } from 'node:crypto';
import { digest } from '../../extract/index.js';
import { Flag, Lane, type Outcome, type Reply, VERSION } from '../../model/index.js';
import type { VisitTask } from '../worker/host-queue.js';
import type { VisitContext } from './context.js';

/*
 * Many sites send no validators, or new ones with every reply. A reply's hash is Seine's own validator for them. It
 * covers the body and everything else that decides what is made of it, so an equal hash is as good as a 304.
 */

/** These flags change whether a page is processed, how it is judged, or whether its links are followed. */
const ROLES = Flag.seed | Flag.replacement | Flag.enqueued | Flag.allowed | Flag.wanted;
/** Any other outcome was a judgement of the site's state, which is made anew at every visit. */
const LASTING: readonly Outcome[] = ['indexed', 'duplicate', 'canonical', 'noindex', 'not-processed'];

export function replyHash(
  { url, queued }: VisitTask,
  { headers, truncated }: Reply,
  sourceHash: string,
  { settingsVersion }: VisitContext,
): string {
  const reply = [sourceHash, truncated, headers['content-type'], headers['x-robots-tag']];
  const reading = [url, queued.hops, queued.flags & ROLES, settingsVersion, VERSION];
  return hash('sha256', `${reply.join('\n')}\n${reading.join('\n')}`, 'base64url').slice(0, 16);
}

/** Whether reading this reply would only repeat what is stored. A URL that the operator asks for is read in any case. */
export function repeatsLastReply(task: VisitTask, reply: Reply, context: VisitContext): boolean {
  const { replyHash: stored, lane, outcome, flags } = task.queued;
  if (stored === null || lane <= Lane.enqueued || flags & Flag.barren || !LASTING.includes(outcome)) return false;
  return stored === replyHash(task, reply, digest(reply.body), context);
}
