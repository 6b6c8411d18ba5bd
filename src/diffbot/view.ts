import type { Reports } from '../crawl/reports.js';
import type { Store } from '../crawl/store.js';
import type { Settings } from '../settings/index.js';
import { type Job, jobObject } from './job.js';

const ROUNDS_COUNTED = 1000;

/** How the caller reached the server, so that the job's download links work as they are. */
export interface LinkBase {
  origin: string;
  token?: string | undefined;
}

/** A collection as a Diffbot job. */
export async function readJob(reports: Reports, name: string, settings: Settings, base: LinkBase): Promise<Job> {
  const { state, now, workers } = await reports.overview();
  const facts = {
    name,
    state,
    settings,
    now,
    running: workers.some(({ endedAt }) => endedAt === null),
    earlier: await reports.periods('round', state.round.number, ROUNDS_COUNTED),
    owesNotice: settings.roundWebhook !== null && (await reports.nextHook('roundWebhook')) !== undefined,
  };
  const query = new URLSearchParams({ ...(base.token && { token: base.token }), name });
  return jobObject(facts, `${base.origin}/v3/${settings.bulk ? 'bulk' : 'crawl'}/data?${query}`);
}

/** What Diffbot posts to `notifyWebhook`: the job itself, with its name and status in headers as well. */
export async function jobWebhook({ reports }: Store, name: string, settings: Settings, eventId: string) {
  const job = await readJob(reports, name, settings, { origin: '' });
  const headers = { 'x-crawl-name': name, 'x-crawl-status': job.jobStatus.message.replace(/[^ -~]/g, '?') };
  return { body: { id: eventId, ...job, sentJobDoneNotification: 1 }, headers };
}
