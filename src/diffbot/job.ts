import { toSeconds } from '../catalog/status-fields.js';
import { CONVERSION_FAILURES, type CrawlState, DAY, type Period, queuedPages } from '../model/index.js';
import { nextRoundAt } from '../policy/index.js';
import { redactSecrets, type Settings } from '../settings/index.js';
import { readPatterns } from './patterns.js';
import { isCustomHeaders } from './settings.js';

export interface JobFacts {
  name: string;
  state: CrawlState;
  settings: Settings;
  now: number;
  running: boolean;
  /** The rounds before this one. */
  earlier: Period[];
  /** The webhook has yet to hear of a round. */
  owesNotice: boolean;
}

/** A server that is going down also stops its crawlers, but means to start them again. */
export const isPaused = ({ stoppingAt, serving }: CrawlState): boolean => stoppingAt !== null && serving === null;

/** Diffbot's codes. Scripts also match the messages, so those are its own too. */
function statusOf({ state, settings, now, running }: JobFacts): [status: number, message: string] {
  const next = nextRoundAt(state, settings);
  const over = state.round.endedAt !== null && !state.sweep;
  if (state.error !== null && !running) return [6, `Job paused by an error: ${state.error}`];
  if (isPaused(state)) return [6, 'Job paused.'];
  if (!state.last.url) return [5, 'No URLs were added to the crawl.'];
  if (!running && (!over || next !== null)) return state.serving ? [0, 'Job is initializing.'] : [6, 'Job paused.'];
  if (!over) return [7, 'Job is in progress.'];
  if (next !== null) return [4, `Next round to start in ${Math.max(0, Math.ceil((next - now) / 1000))} seconds.`];
  if (state.complete === 'urls-limit' && queuedPages(state)) return [2, 'Job has reached maxToCrawl limit.'];
  if (state.complete === 'docs-limit') return [3, 'Job has reached maxToProcess limit.'];
  if (!state.round.pages && !settings.bulk) return [10, 'Failed to crawl any seed.'];
  if (settings.repeat !== null) return [1, 'Job has reached maxRounds limit.'];
  return [9, 'Job has completed and no repeat is scheduled.'];
}

/** Diffbot's job object. `dataUrl` is the address of the job's data, to which further arguments can be added. */
export function jobObject(facts: JobFacts, dataUrl: string) {
  const { name, state, settings, now, earlier, owesNotice } = facts;
  const { round, counts, outcomes } = state;
  const [status, message] = statusOf(facts);
  const total = (key: 'pages' | 'processed'): number => earlier.reduce((sum, one) => sum + one[key], round[key]);
  const yielded = [...CONVERSION_FAILURES, 'duplicate', 'canonical'] as const;
  const [crawls, processes] = [readPatterns(settings.crawlPatterns), readPatterns(settings.processPatterns)];
  const { roundWebhook } = settings;
  const shown = redactSecrets({ credentials: settings.credentials.filter(isCustomHeaders), roundWebhook });
  return {
    name,
    type: settings.bulk ? ('bulk' as const) : ('crawl' as const),
    jobCreationTimeUTC: toSeconds(state.createdAt),
    jobCompletionTimeUTC: toSeconds(round.endedAt ?? 0),
    jobStatus: { status, message },
    sentJobDoneNotification: Number(round.endedAt !== null && !owesNotice),
    objectsFound: counts.documents,
    urlsHarvested: Object.values(outcomes).reduce((sum, count) => sum + count, 0),
    pageCrawlAttempts: counts.visits,
    pageCrawlSuccesses: total('pages'),
    pageCrawlSuccessesThisRound: round.pages,
    pageProcessAttempts: yielded.reduce((sum, outcome) => sum + (outcomes[outcome] ?? 0), total('processed')),
    pageProcessSuccesses: total('processed'),
    pageProcessSuccessesThisRound: round.processed,
    maxRounds: settings.maxRounds ?? -1,
    repeat: (settings.repeat ?? 0) / DAY,
    crawlDelay: settings.delay / 1000,
    obeyRobots: Number(settings.obeyRobots),
    maxToCrawl: settings.maxPages ?? -1,
    maxToProcess: settings.maxDocuments ?? -1,
    onlyProcessIfNew: Number(settings.onlyProcessIfNew),
    restrictDomain: Number(!settings.seedLinksAnywhere),
    useProxies: Number(settings.useProxies),
    ...(!settings.bulk && { seeds: settings.seeds.join(' ') }),
    roundsCompleted: round.number - Number(round.endedAt === null),
    roundStartTime: toSeconds(nextRoundAt(state, settings) ?? round.startedAt),
    currentTime: toSeconds(now),
    currentTimeUTC: toSeconds(now),
    urlCrawlPattern: crawls.pattern,
    urlProcessPattern: processes.pattern,
    pageProcessPattern: settings.pagePatterns.join('||'),
    urlCrawlRegEx: crawls.regex,
    urlProcessRegEx: processes.regex,
    maxHops: settings.maxHops ?? -1,
    customHeaders: Object.assign({}, ...(shown.credentials ?? []).map(({ headers }) => headers)) as Record<
      string,
      string
    >,
    downloadJson: dataUrl,
    downloadUrls: `${dataUrl}&type=urls`,
    notifyWebhook: shown.roundWebhook ?? '',
    // Seine has no such settings, but typed clients fail without the fields.
    apiUrl: '',
    notifyEmail: '',
    useCanonical: 1,
    seedRecrawlFrequency: -1,
  };
}

export type Job = ReturnType<typeof jobObject>;
