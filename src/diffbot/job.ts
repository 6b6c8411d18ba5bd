import { toSeconds } from '../catalog/index.js';
import type { Overview, Store } from '../crawl/index.js';
import { CONVERSION_FAILURES, type CrawlState, DAY, knownUrls, queuedPages } from '../model/index.js';
import { nextRoundAt } from '../policy/index.js';
import { redactSecrets, type Settings } from '../settings/index.js';
import { downloadLinks, type LinkBase } from './downloads.js';
import { countObjects } from './pages.js';
import { readPatterns } from './patterns.js';
import { isCustomHeaders } from './settings.js';

const MAX_ROUNDS_COUNTED = 1000;

/** A server that is stopping also stops its crawlers, but keeps `serving`, so those jobs are not paused. */
export const isPaused = ({ stoppingAt, serving }: CrawlState): boolean => stoppingAt !== null && serving === null;

/** Diffbot's codes. Scripts also match the messages, so those are its own too. */
function statusOf({ state, now, workers }: Overview, settings: Settings): [status: number, message: string] {
  const running = workers.some(({ endedAt }) => endedAt === null);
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

/** A collection as Diffbot's job object. */
export async function readJob({ db, reports }: Store, name: string, settings: Settings, base: LinkBase) {
  const overview = await reports.overview();
  const { state, now } = overview;
  const { round, counts, outcomes } = state;
  const [status, message] = statusOf(overview, settings);
  const type = settings.bulk ? ('bulk' as const) : ('crawl' as const);
  const earlier = await reports.periods('round', round.number, MAX_ROUNDS_COUNTED);
  const isWebhookDue = settings.roundWebhook !== null && (await reports.nextHook('roundWebhook')) !== undefined;
  const total = (key: 'pages' | 'processed'): number => earlier.reduce((sum, one) => sum + one[key], round[key]);
  const withoutDocument = [...CONVERSION_FAILURES, 'duplicate', 'canonical'] as const;
  const [crawls, processes] = [readPatterns(settings.crawlPatterns), readPatterns(settings.processPatterns)];
  const { roundWebhook } = settings;
  const shown = redactSecrets({ credentials: settings.credentials.filter(isCustomHeaders), roundWebhook });
  const headers = (shown.credentials ?? []).map((entry) => entry.headers);
  const customHeaders: Record<string, string> = Object.assign({}, ...headers);
  return {
    name,
    type,
    jobCreationTimeUTC: toSeconds(state.createdAt),
    jobCompletionTimeUTC: toSeconds(round.endedAt ?? 0),
    jobStatus: { status, message },
    sentJobDoneNotification: Number(round.endedAt !== null && !isWebhookDue),
    objectsFound: await countObjects(db, state, settings),
    urlsHarvested: knownUrls(state),
    pageCrawlAttempts: counts.visits,
    pageCrawlSuccesses: total('pages'),
    pageCrawlSuccessesThisRound: round.pages,
    pageProcessAttempts: withoutDocument.reduce((sum, outcome) => sum + (outcomes[outcome] ?? 0), total('processed')),
    pageProcessSuccesses: total('processed'),
    pageProcessSuccessesThisRound: round.processed,
    maxRounds: settings.maxRounds ?? -1,
    repeat: (settings.repeat ?? 0) / DAY,
    crawlDelay: settings.delay / 1000,
    obeyRobots: Number(settings.obeyRobots),
    maxToCrawl: settings.maxPages ?? -1,
    maxToProcess: settings.maxDocuments ?? -1,
    maxToCrawlPerSubdomain: settings.maxInputUrlsPerHost ?? -1,
    maxToProcessPerSubdomain: settings.maxDocumentsPerHost ?? -1,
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
    customHeaders,
    ...downloadLinks(type, name, base),
    notifyWebhook: shown.roundWebhook ?? '',
    apiUrl: settings.diffbotApiUrl ?? '',
    useCanonical: Number(settings.useCanonical),
    seedRecrawlFrequency: settings.seedRefetchInterval === null ? -1 : settings.seedRefetchInterval / DAY,
    // Seine has no such setting, but typed clients fail without the field.
    notifyEmail: '',
  };
}

export type Job = Awaited<ReturnType<typeof readJob>>;

/** What Diffbot posts to `notifyWebhook`: the job itself, with its name and status in headers as well. */
export async function jobWebhook(store: Store, name: string, settings: Settings, eventId: string) {
  const job = await readJob(store, name, settings, { origin: '' });
  const headers = { 'x-crawl-name': name, 'x-crawl-status': job.jobStatus.message.replace(/[^ -~]/g, '?') };
  return { body: { id: eventId, ...job, sentJobDoneNotification: 1 }, headers };
}
