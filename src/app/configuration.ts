import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Configuration } from '../catalog/index.js';
import type { Caller } from '../crawl/index.js';
import { seedUrl, UsageError } from '../model/index.js';
import { patternProblem } from '../policy/index.js';
import {
  isRecord,
  mentionsEnvironment,
  redactSecrets,
  resolveSettings,
  restoreSecrets,
  type Settings,
  type SettingsInput,
  settingsSchema,
  settingsWith,
  sinkNames,
} from '../settings/index.js';

export const changesTo = (stored: Configuration | undefined, update: unknown): unknown =>
  typeof update === 'function' ? update(stored) : update;

export const endpointsOf = ({ sinks, proxies, roundWebhook, sessionWebhook, embeddings }: Settings): string[] =>
  [...sinks.map(({ url }) => url), ...proxies, roundWebhook, sessionWebhook, embeddings.url ?? null].filter(
    (url) => url !== null,
  );

function check(field: keyof Settings, values: string[], problemOf: (value: string) => string | undefined): void {
  for (const value of values) {
    const problem = problemOf(value);
    if (problem) throw new UsageError(`${field}: ${JSON.stringify(value)} cannot be used: ${problem}`, field);
  }
}

/** Checks what the schema cannot. Each checker is loaded only if a setting needs it. */
async function checkContents(settings: Settings): Promise<void> {
  for (const field of ['include', 'exclude'] as const) check(field, settings[field], patternProblem);
  for (const field of ['crawlPatterns', 'processPatterns'] as const) {
    check(field, settings[field], (pattern) => patternProblem(pattern.replace(/^!/, '')));
  }
  check(
    'boosts',
    settings.boosts.map(({ pattern }) => pattern),
    patternProblem,
  );
  const { contentSelectors, dropSelectors, fields, allowPrivate, sinks } = settings;
  for (const [field, selectors] of [
    ['contentSelectors', contentSelectors],
    ['dropSelectors', dropSelectors],
    ['fields', Object.values(fields)],
  ] as const) {
    if (selectors.length) check(field, selectors, (await import('../extract/index.js')).selectorProblem);
  }
  if (allowPrivate.length) check('allowPrivate', allowPrivate, (await import('../policy/index.js')).rangeProblem);
  if (settings.caFile) new (await import('../http/index.js')).TlsClient(settings.caFile);
  if (settings.credentials.length) (await import('../http/index.js')).credentialFinder(settings.credentials);
  for (const sink of sinks) {
    const problem = (await import('../delivery/index.js')).sinkProblem(sink);
    if (problem) throw new UsageError(problem, 'sinks');
  }
  if (new Set(sinkNames(settings)).size < sinks.length)
    throw new UsageError('sinks: one is listed twice. Remove the second.', 'sinks');
}

function hostName(typed: string): string {
  const name = URL.parse(`http://${typed.trim().replace(/^(\w+:\/\/|\*?\.)/, '')}`)?.host.replace(/\.$/, '');
  if (!name)
    throw new UsageError(
      `excludedHosts: ${JSON.stringify(typed)} is no host name. Write one such as example.com.`,
      'excludedHosts',
    );
  return name;
}

/** Whether the credentials hold a secret that the caller has not just written out, and so may not know. */
const hidesCredentials = ({ credentials = [] }: SettingsInput, given: SettingsInput): boolean =>
  !isDeepStrictEqual(credentials, given.credentials) &&
  !isDeepStrictEqual(credentials, redactSecrets({ credentials }).credentials);

/** An API caller may send back what is stored, but nothing new that reaches the machine or its secrets. */
function checkApiChanges(input: SettingsInput, stored: SettingsInput, given: SettingsInput): void {
  const names = [...new Set([...Object.keys(input), ...Object.keys(stored)])] as (keyof SettingsInput)[];
  for (const name of names.filter((one) => !isDeepStrictEqual(input[one], stored[one]))) {
    const refuse = (why: string): never => {
      throw new UsageError(`${name} ${why} Only the operator can set that, with seine crawl or a local file.`, name);
    };
    const emptied = input[name] === null || isDeepStrictEqual(input[name], []);
    if (settingsWith('operator-only').includes(name) && !(emptied && stored[name] === undefined)) {
      refuse('runs a command, names a local path or opens private addresses.');
    }
    const before = stored[name];
    const added =
      Array.isArray(input[name]) && Array.isArray(before)
        ? (input[name] as unknown[]).filter((item) => !before.some((old) => isDeepStrictEqual(old, item)))
        : input[name];
    if (mentionsEnvironment(added)) refuse("refers to the server's environment with ${...}.");
    if (name !== 'proxies' || !(added as string[] | undefined)?.length) continue;
    if (mentionsEnvironment(input.credentials)) refuse("would let a proxy see the operator's credentials.");
    if (hidesCredentials(input, given))
      throw new UsageError('proxies: a new proxy would see the stored credentials. Enter them again with it.', name);
  }
}

/** The stored settings with the given ones over them. `null` puts a setting back to its default. */
export async function reconfigure(
  stored: Configuration | undefined,
  update: unknown,
  caller: Caller,
): Promise<Configuration> {
  const given = changesTo(stored, update);
  if (!isRecord(given)) resolveSettings(given);
  const before = stored?.input ?? {};
  const changes = Object.entries(given as Record<string, unknown>).filter(([, value]) => value !== undefined);
  const shape: Record<string, { safeParse(value: unknown): { success: boolean } }> = settingsSchema.shape;
  const merged = Object.entries({ ...before, ...Object.fromEntries(changes) }).filter(
    ([name, value]) => value !== null || !Object.hasOwn(shape, name) || shape[name]?.safeParse(null).success,
  );
  resolveSettings(Object.fromEntries(merged));
  const input = restoreSecrets(Object.fromEntries(merged) as SettingsInput, before);
  if (caller === 'api') checkApiChanges(input, before, given as SettingsInput);
  if (input.seeds) input.seeds = [...new Set(input.seeds.map((seed) => seedUrl(seed)))];
  for (const name of settingsWith('path')) {
    const path = input[name];
    if (typeof path === 'string') Object.assign(input, { [name]: resolve(path) });
  }

  const settings = resolveSettings(input);
  await checkContents(settings);
  const file = settings.excludedHostsFile;
  const listed = file ? await (await import('../settings/index.js')).readHostsFile(file) : [];
  settings.excludedHosts = [...settings.excludedHosts.map(hostName), ...listed];

  const named =
    caller === 'operator'
      ? endpointsOf(settingsSchema.parse(Object.fromEntries(changes.filter(([, value]) => value !== null))))
      : [];
  const trustedEndpoints = endpointsOf(settings).filter(
    (url) => named.includes(url) || stored?.trustedEndpoints.includes(url),
  );
  return { input, settings, trustedEndpoints };
}
