import { wantsType } from '../../extract/index.js';
import { clock, Flag, type Observation, withoutFragment } from '../../model/index.js';
import { asksForPause, failureOf, isLikeMadeUp, isTransient, type Robots, statusOf } from '../../policy/index.js';
import { forgetValidators } from '../record/settle.js';
import type { HostQueue, Suspect, VisitTask } from '../worker/host-queue.js';
import { noteFailure } from './back-off.js';
import type { VisitContext } from './context.js';
import type { PendingAnswer } from './soft-404-detector.js';

/** Ends the visit of a suspect page. Returns nothing if the site must first be asked for the made-up URL. */
export async function compareWithMadeUpUrl(
  host: HostQueue,
  suspect: Suspect,
  { round }: VisitContext,
): Promise<Observation | undefined> {
  const answer = await host.memory.soft404.answerFor(suspect.madeUpUrl, round);
  if (answer === undefined) return;
  const { observation } = suspect;
  // The page is taken at its word for now, and an unchanged reply would leave it so for good.
  if (answer === 'failed') forgetValidators(observation);
  else if (observation.traits) observation.traits.likeMadeUpUrl = isLikeMadeUp(suspect, answer);
  return observation;
}

/** Asks for the made-up URL, unless another visit has done so while this one waited for its slot. */
export function probeMadeUpUrl(task: VisitTask, suspect: Suspect, robots: Robots, context: VisitContext) {
  const { soft404 } = task.host.memory;
  const url = suspect.madeUpUrl;
  if (!soft404.answerFor(url, context.round)) soft404.remember(url, fetchAnswer(task, url, robots, context));
  // If no request was made, the host's other tasks need not wait for the answer.
  task.host.wake(clock());
  return compareWithMadeUpUrl(task.host, suspect, context);
}

async function fetchAnswer(task: VisitTask, url: string, robots: Robots, context: VisitContext): PendingAnswer {
  const { rules, slots, reader } = context;
  const { host } = task;
  if (rules.refusal({ url, host: host.name, hops: 0, flags: Flag.seed }, true) || !robots.check(url).allowed)
    return null;
  const reply = await slots.use(host, url, 'fetching', async (get, startedAt) => {
    const exchange = await get({
      url: withoutFragment(url),
      maxBytes: rules.settings.maxPageSize,
      wants: (type) => wantsType(type, url),
    });
    task.replies.wireBytes += exchange.wireBytes;
    const [failure, status] = [failureOf(exchange, false), statusOf(exchange)];
    if (failure && asksForPause(status)) noteFailure(task, exchange, failure, { startedAt }, context);
    if (failure && (isTransient(failure.outcome, status) || failure.outcome === 'wall')) return 'failed';
    return exchange.failure ? null : exchange;
  });
  if (!reply || reply === 'failed') return reply;
  if (reply.location) return { location: reply.location };
  return reply.status === 200 && !reply.unwanted ? reader.wording(url, reply, context) : null;
}
