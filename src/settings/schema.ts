import { z } from 'zod';
import { CONVERT_MEMORY_MB, parseDuration, parseSize, VERSION } from '../model/index.js';

/** Kept as written ("30d", or a number of seconds) and read as milliseconds. */
const duration = (min = 0) =>
  z
    .union([z.number(), z.string()], 'expected a duration such as 30s, 12h or 7d')
    .transform((value, context) => {
      const ms = parseDuration(value);
      if (ms !== undefined && ms >= min && ms < 1e13) return ms;
      context.addIssue(`expected a duration${min ? ' above zero' : ''} such as 30s, 12h or 7d`);
      return z.NEVER;
    })
    .meta({ format: 'duration' });

const size = (max: number) =>
  z
    .union([z.number(), z.string()], 'expected a size such as 65536 or 10MiB')
    .transform((value, context) => {
      const bytes = parseSize(value);
      if (bytes && bytes <= max) return bytes;
      context.addIssue(`expected a size such as 65536 or 10MiB, up to ${max / 2 ** 20}MiB`);
      return z.NEVER;
    })
    .meta({ format: 'size' });

const count = (min = 1, max = Number.MAX_SAFE_INTEGER) => z.int().min(min).max(max);
const limit = (min = 1) => count(min).nullable().default(null);
const list = () => z.array(z.string().min(1)).default([]);
const optionalText = () => z.string().min(1).nullable().default(null);
const headerText = () => z.string().regex(/^[\t\x20-\x7e]*$/, 'expected printable ASCII, since it is sent in a header');
const address = (schemes: RegExp, example: string) =>
  z.string().refine((url) => /^\$\{\w+\}$/.test(url) || (schemes.test(url) && URL.canParse(url)), {
    error: `expected a URL such as ${example}`,
  });
const webhook = () =>
  address(/^https?:\/\//i, 'https://example.com/hook')
    .nullable()
    .default(null);

const login = {
  username: z.string().optional(),
  password: z.string().optional(),
  token: headerText().optional(),
};

const credentials = z.strictObject({
  /** A host name, with a port if it matters. `*.example.com` covers the hosts below that name. */
  host: z.string().regex(/^(\*\.)?[^\s/*@]+$/, 'expected a host name such as docs.example.com'),
  headers: z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), headerText()).optional(),
  ...login,
});

const sink = z.strictObject({
  kind: z.enum(['opensearch', 'elasticsearch', 'meilisearch', 'webhook']),
  url: address(/^https?:\/\//i, 'http://127.0.0.1:9200/pages'),
  ...login,
  /** Signs a webhook's requests. */
  secret: z.string().optional(),
});

/** What a setting asks of the rest of Seine. None needs a restart, because a running crawler takes up every change. */
export type SettingEffect =
  /** A change may alter what becomes of a URL that is already known, so stored URLs are judged again. */
  | 'rejudge'
  /** A change may alter what the same bytes give, so pages are read again. */
  | 'reread'
  /** The same, but only if some page has been fetched without being processed. */
  | 'reread-if-unprocessed'
  /** It may hold a secret, which is encrypted when stored, masked when shown and left out of error messages. */
  | 'secret'
  /** It runs a command, names a local path or widens the address guard, so the API may not set it. */
  | 'operator-only'
  /** It names a file or folder, and is stored as an absolute path because a later run may start in another folder. */
  | 'path';

/** Effects are kept apart from zod's metadata, all of which is published in the OpenAPI document. */
const declaredEffects = new Map<z.ZodType, SettingEffect[]>();

function setting<T extends z.ZodType>(schema: T, description: string, ...effects: SettingEffect[]): T {
  const described = schema.meta({ description });
  declaredEffects.set(described, effects);
  return described;
}

/** Every setting, in the groups that the console and the settings reference show. */
export const SETTING_GROUPS = {
  Scope: {
    seeds: setting(list(), 'URLs to start from.'),
    scope: setting(
      z.enum(['prefix', 'host', 'domain', 'any']).default('prefix'),
      "How far links are followed: the seed's folder, its host, its registrable domain, or anywhere.",
      'rejudge',
    ),
    seedLinksAnywhere: setting(
      z.boolean().default(false),
      'Fetch what a seed links to even if it is outside the scope.',
      'rejudge',
    ),
    include: setting(
      list(),
      'If given, only URLs that match one of these. * is the wildcard; re: starts a regular expression.',
      'rejudge',
      'reread-if-unprocessed',
    ),
    exclude: setting(list(), 'URLs that match one of these are never fetched. Exclusion wins.', 'rejudge'),
    excludedHosts: setting(list(), 'Hosts that are never fetched, with every host below them.', 'rejudge'),
    excludedHostsFile: setting(
      optionalText(),
      'A file of further excluded hosts, one a line.',
      'operator-only',
      'path',
    ),
    crawlPatterns: setting(
      list(),
      'If given, links are followed only from URLs that match. A leading ! negates a pattern.',
      'reread',
    ),
    processPatterns: setting(
      list(),
      'If given, only URLs that match become documents. A leading ! negates a pattern.',
      'reread',
    ),
    pagePatterns: setting(
      list(),
      'If given, only pages whose source holds one of these strings become documents.',
      'reread',
    ),
    bulk: setting(z.boolean().default(false), 'Process the seeds and follow no links.', 'reread'),
    sitemaps: setting(
      z.boolean().default(true),
      'Read the sitemaps that robots.txt names, or else /sitemap.xml.',
      'rejudge',
    ),
    obeyRobots: setting(z.boolean().default(true), 'Obey robots.txt, meta robots and X-Robots-Tag.', 'reread'),
  },
  Limits: {
    maxHops: setting(limit(0), 'The most links between a seed and a page.', 'rejudge'),
    maxPages: setting(limit(), 'Stop once this many pages have been crawled in a round.'),
    maxDocuments: setting(limit(), 'Stop once this many pages have been processed into documents in a round.'),
    maxInputUrls: setting(limit(), 'Take no more URLs than this into the collection.', 'rejudge'),
    timeLimit: setting(duration(1).nullable().default(null), 'Stop once a run has lasted this long.'),
    maxPageSize: setting(
      size(2 ** 28).prefault('10MiB'),
      'A longer page, after decompression, is truncated and flagged.',
      'reread',
    ),
    maxFileSize: setting(
      size(2 ** 30)
        .nullable()
        .default(null),
      'A larger PDF or DOCX, after decompression, is refused. By default 64MiB, or maxPageSize if that is larger.',
      'reread',
    ),
    timeout: setting(
      duration(1).prefault('30s'),
      'The time that one request may take in all. A file gets it again for each further 10MiB.',
    ),
    attempts: setting(count(1, 20).default(3), 'Tries for a URL that meets a passing error, 1 s apart and doubling.'),
    maxRedirects: setting(count(0, 100).default(10), 'The most redirects followed from one URL.'),
  },
  Politeness: {
    delay: setting(duration().prefault(0.25), "The pause between a host's response and the next request to it."),
    perHost: setting(count(1, 1000).default(1), 'Requests at once to one host.'),
    perAddress: setting(count(1, 10_000).default(8), 'Requests at once to one IP address; perHost if that is larger.'),
    concurrency: setting(count(1, 10_000).default(64), 'Requests at once in all.'),
    bandwidth: setting(z.number().positive().nullable().default(null), 'A target for download speed, in kbit/s.'),
    throttlePeriod: setting(
      duration(1).nullable().prefault('1s'),
      'How often the speed is adjusted towards the bandwidth target. null turns the throttle off.',
    ),
    initialSlots: setting(count(1, 10_000).default(4), 'Requests at once before the throttle first adjusts.'),
    deadAfterFailures: setting(count().default(3), 'A host is dead once this many of its URLs fail in a row.'),
    deadFailureRate: setting(
      z.number().min(0).max(1).default(0.5),
      'A host is dead once more than this share of its requests fail.',
    ),
    deadMinRequests: setting(count().default(10), 'Requests to a host before its failure rate counts.'),
    hostWait: setting(duration().prefault('1m'), 'How long a one-off crawl waits for a dead or paused host.'),
  },
  Identity: {
    agentName: setting(headerText().min(1).default('Seine'), 'The name in the User-Agent header.', 'reread'),
    agentVersion: setting(headerText().default(VERSION), 'The version in the User-Agent header.'),
    agentDescription: setting(headerText().default(''), 'A description in the User-Agent header.'),
    agentUrl: setting(headerText().default(''), 'A page about your crawler, in the User-Agent header.'),
    agentEmail: setting(headerText().default(''), 'Your address, in the User-Agent and From headers.'),
    userAgent: setting(headerText().min(1).nullable().default(null), 'Replaces the whole User-Agent header.'),
    robotsAgents: setting(
      list(),
      "Names to look for in robots.txt, best first. By default the agent's name.",
      'reread',
    ),
  },
  Network: {
    http11: setting(z.boolean().default(true), 'Use keep-alive and compression.'),
    cookies: setting(z.boolean().default(true), 'Keep the cookies that a site sets, for the length of a run.'),
    credentials: setting(
      z.array(credentials).default([]),
      'For each host: headers, and a username and password or a bearer token. Write a secret as ${ENV_NAME}.',
      'secret',
    ),
    proxies: setting(
      z.array(address(/^(https?|socks(4a?|5h?)?):\/\//i, 'http://proxy.example.com:3128')).default([]),
      'HTTP, HTTPS or SOCKS proxies, used in turn.',
      'secret',
    ),
    useProxies: setting(z.boolean().default(true), 'Use the proxies, or else those that HTTP_PROXY and its like name.'),
    caFile: setting(optionalText(), 'A PEM file of certificate authorities to trust as well.', 'operator-only', 'path'),
    allowPrivate: setting(
      list(),
      'Ranges of private addresses that may be reached, such as 10.0.0.0/8.',
      'rejudge',
      'operator-only',
    ),
  },
  Content: {
    content: setting(z.enum(['main', 'page']).default('main'), 'Keep the main content, or the whole page.', 'reread'),
    contentSelectors: setting(
      list(),
      'CSS selectors for the content. A page where none matches gets the usual extraction.',
      'reread',
    ),
    dropSelectors: setting(list(), 'CSS selectors for what to leave out of the content.', 'reread'),
    fields: setting(
      z.record(z.string().min(1), z.string().min(1)).default({}),
      'Your own fields: a name and a CSS selector, with @attribute at its end to take an attribute.',
      'reread',
    ),
    render: setting(
      z.enum(['never', 'auto', 'always']).default('never'),
      'Run pages in Chromium. auto renders only those that arrive as an empty application shell.',
      'reread',
    ),
    chromium: setting(optionalText(), 'The path of Chromium, if it is not on PATH.', 'operator-only'),
    convertTimeout: setting(duration(1).prefault('30s'), 'The time that one page or file may take to convert.'),
    convertMemoryMb: setting(
      count(32, 16_384).default(CONVERT_MEMORY_MB),
      'The memory that one page or file may take to convert, in MB.',
    ),
    warc: setting(optionalText(), 'A folder for WARC files of every request and response.', 'operator-only', 'path'),
    warcFileSize: setting(size(2 ** 40).prefault('1GB'), 'A new WARC file starts at this size.'),
  },
  Freshness: {
    refetchInterval: setting(
      duration(1).prefault('1d'),
      'How long a crawler that stays up waits before it fetches a page again.',
      'rejudge',
    ),
    adaptiveRefetch: setting(
      z.boolean().default(true),
      "Adapt each page's interval to how often it changes.",
      'rejudge',
    ),
    refetchMin: setting(
      duration(1).nullable().default(null),
      'The shortest adapted interval. By default an eighth of refetchInterval.',
      'rejudge',
    ),
    refetchMax: setting(
      duration(1).nullable().default(null),
      'The longest adapted interval. By default eight times refetchInterval.',
      'rejudge',
    ),
    repeat: setting(duration(1).nullable().default(null), 'Start a new round this long after the last one ended.'),
    maxRounds: setting(limit(), 'Repeat no further than this round.'),
    onlyProcessIfNew: setting(
      z.boolean().default(false),
      'Never process a page again once it has a document.',
      'reread',
    ),
    keepRounds: setting(count().default(10), 'Rounds that the URL report keeps.'),
    roundWebhook: setting(webhook(), 'Told when a round ends.', 'secret'),
    roundWebhookFormat: setting(
      z.enum(['seine', 'diffbot']).default('seine'),
      "What roundWebhook is sent: the round's statistics, or the job as Diffbot describes one.",
    ),
    webhookSecret: setting(optionalText(), 'Signs the round and session webhooks. Write it as ${ENV_NAME}.', 'secret'),
  },
  Sessions: {
    sessionUrls: setting(count().default(10_000), 'URLs in one session.'),
    sessionUrlsPerHost: setting(limit(), 'URLs of one host in one session.'),
    sessionHosts: setting(limit(), 'Hosts that are crawled at once.'),
    maxSessions: setting(limit(), 'Stop after this many sessions in a run. 1 is "once".'),
    indexBuffer: setting(count(1, 100_000).default(200), 'The most documents in one commit.'),
    sessionWebhook: setting(webhook(), 'Told when a session ends.', 'secret'),
    sessionCommand: setting(
      optionalText(),
      "A shell command to run after each session, with the session's statistics as JSON on its input.",
      'operator-only',
    ),
  },
  Service: {
    sinks: setting(z.array(sink).default([]), 'Outside indexes and webhooks that receive every change.', 'secret'),
    idleTime: setting(
      z
        .union([z.literal(-1), duration()], 'expected -1 or a duration such as 10m')
        .nullable()
        .default(null),
      'How long to stay up once nothing is due; -1 is for ever. By default 0, and -1 under serve.',
    ),
    offlineQueue: setting(z.boolean().default(true), 'Keep what is enqueued while the crawler is stopped.'),
    auditLog: setting(z.boolean().default(false), 'Record the final outcome of each enqueued item.'),
    enqueueWait: setting(duration(1).prefault('60s'), 'How long an enqueue call waits for its synchronization level.'),
    partialTimeout: setting(duration(1).prefault('1h'), 'How long an open atomic group waits for its next part.'),
    highWater: setting(
      count().default(20_000),
      'Advise callers to slow down once this many enqueued items are unfinished.',
    ),
    lowWater: setting(count(0).default(10_000), 'Withdraw that advice at this many.'),
    leaseTime: setting(
      duration(1).prefault('30s'),
      'A PostgreSQL worker that is silent for this long loses its hosts.',
    ),
  },
  Resources: {
    extractThreads: setting(
      count(1, 256).nullable().default(null),
      'Extraction threads. By default one for each core but one, up to 8.',
    ),
    requestQueue: setting(count().default(20_000), 'The most URLs that wait in memory. The rest wait on disk.'),
    hostQueue: setting(count().default(1000), 'The most URLs of one host that wait in memory.'),
    activeHosts: setting(count().default(1000), 'The most hosts with URLs in memory.'),
    lowHosts: setting(
      count(0).default(0),
      'With fewer hosts in memory than this, each keeps only lowHostsQueue URLs there.',
    ),
    lowHostsQueue: setting(count().default(100), 'See lowHosts.'),
    outputQueue: setting(count().default(400), 'Fetching pauses while this many fetched pages are not yet stored.'),
    robotsCache: setting(count(0).default(1000), 'Hosts that are not in memory whose robots.txt is kept there.'),
  },
  Logging: {
    traceLong: setting(z.boolean().default(false), 'Write the trace in words, not three-letter codes.'),
    traceSuccess: setting(z.boolean().default(true), 'Trace successful fetches.'),
    traceNotFound: setting(z.boolean().default(true), 'Trace pages that were not found.'),
    statsInterval: setting(duration(1).prefault('1m'), 'How often the trace has a line of statistics.'),
  },
};

const groups = SETTING_GROUPS;
export const settingsSchema = z.strictObject({
  ...groups.Scope,
  ...groups.Limits,
  ...groups.Politeness,
  ...groups.Identity,
  ...groups.Network,
  ...groups.Content,
  ...groups.Freshness,
  ...groups.Sessions,
  ...groups.Service,
  ...groups.Resources,
  ...groups.Logging,
});

/** Settings as the user wrote them, and as they are stored: only those given, with durations and secrets unresolved. */
export type SettingsInput = z.input<typeof settingsSchema>;
/** Settings as the crawler reads them: all present, durations in milliseconds, sizes in bytes. */
export type Settings = z.output<typeof settingsSchema>;
export type SinkSettings = Settings['sinks'][number];

const NAMES = Object.keys(settingsSchema.shape) as (keyof Settings)[];
const effectsOf = (name: keyof Settings): SettingEffect[] => declaredEffects.get(settingsSchema.shape[name]) ?? [];

export const settingsWith = (effect: SettingEffect): (keyof Settings)[] =>
  NAMES.filter((name) => effectsOf(name).includes(effect));

/** The effects of the settings that differ. A collection's first settings have none, since nothing is stored yet. */
export function effectsOfChange(before: Settings | undefined, after: Settings): SettingEffect[] {
  if (!before) return [];
  const changed = NAMES.filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return [...new Set(changed.flatMap(effectsOf))];
}
