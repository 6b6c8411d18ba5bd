import type { Collections, OpenCollection, SettingsUpdate } from '../crawl/index.js';
import { proxyChooser } from '../http/index.js';
import { JobError, KeyedMutex, seedUrl, UsageError } from '../model/index.js';
import { nextRoundAt } from '../policy/index.js';
import { resolveSettings, type Settings } from '../settings/index.js';
import { readApiUrl } from './api.js';
import type { JobArguments, JobType } from './arguments.js';
import type { LinkBase } from './downloads.js';
import { isPaused, type Job, readJob } from './job.js';
import { ARGUMENT_OF, jobSettings, newJobSettings } from './settings.js';

export interface JobAnswer {
  response?: string;
  jobs?: Job[];
  warnings?: string[];
}

const LIST_OF = { crawl: 'seeds', bulk: 'urls' } as const;

async function jobOf(collection: OpenCollection, base: LinkBase): Promise<Job> {
  await collection.store.ready;
  return readJob(collection.store, collection.name, (await collection.configuration()).settings, base);
}

/** Seine has no proxies of its own, and a job that asks for one must not run without it. */
function checkProxies({ proxies }: Settings, seeds: string[]): void {
  const choose = proxyChooser({ proxies: [], useProxies: true }, process.env);
  if (proxies.length || seeds.some((seed) => choose(new URL(seed)))) return;
  throw new UsageError(
    'useProxies is 1, but there is no proxy. Give the collection the proxies setting, or the server HTTPS_PROXY and HTTP_PROXY.',
    'useProxies',
  );
}

/** What the call asks for and does not get. */
const warningsFor = ({ apiUrl = '', notifyEmail }: JobArguments): string[] => [
  ...readApiUrl(apiUrl).warnings.map((warning) => `apiUrl: ${warning}`),
  ...(notifyEmail?.trim() ? ['notifyEmail is ignored, because Seine sends no mail. Use notifyWebhook.'] : []),
];

/** Rewords an error in a setting so that it names the Diffbot argument that the caller gave. */
function rethrowWithArgument(error: unknown): never {
  const setting = error instanceof UsageError ? /^\w+/.exec(error.field ?? '')?.[0] : undefined;
  const argument = ARGUMENT_OF[setting ?? ''];
  if (!(error instanceof UsageError) || !argument) throw error;
  throw new UsageError(`${argument}: ${error.message.replace(new RegExp(`^${setting}:? `), '')}`, argument);
}

/** Diffbot's crawl and bulk jobs. Each is a collection, and every caller is an API caller. */
export class DiffbotJobs {
  readonly #collections: Collections;
  /** A call may stop and start a crawler, and a script that polls must not see the moment between as a pause. */
  readonly #mutex = new KeyedMutex();

  constructor(collections: Collections) {
    this.#collections = collections;
  }

  async call(type: JobType, given: JobArguments, base: LinkBase): Promise<JobAnswer> {
    const { name, token, apiUrl, ...changes } = given;
    if (!name) {
      if (Object.values(changes).some((value) => value !== undefined && value !== ''))
        throw new UsageError('name is missing. Say which job is meant.', 'name');
      return { jobs: await this.#collections.readAll((collection) => jobOf(collection, base)) };
    }
    return this.#mutex.run(name, () => this.#call(type, name, given, base)).catch(rethrowWithArgument);
  }

  async #call(type: JobType, name: string, given: JobArguments, base: LinkBase): Promise<JobAnswer> {
    if (given.delete) {
      await this.#collections.remove(name);
      return { response: 'Successfully deleted job.' };
    }
    const list = LIST_OF[type];
    const added = (given[list]?.match(/\S+/g) ?? []).map((url) => seedUrl(url, list));
    const known = await this.#collections.find(name);
    if (!known && !added.length)
      throw new JobError('not-found', `There is no job "${name}". To create it, give its ${list}.`);
    const defaults = known ? {} : newJobSettings(type);
    const stored = known ? (await known.configuration()).settings : resolveSettings(defaults);
    const changes = jobSettings(given, added, stored);
    const before = await known?.state();
    if (Object.keys(changes).length) {
      if (stored.bulk !== (type === 'bulk')) {
        const other = stored.bulk ? 'bulk' : 'crawl';
        throw new UsageError(`"${name}" is a ${other} job. Change it at /v3/${other}, or use another name.`, 'name');
      }
      if (given.useProxies) checkProxies(stored, [...stored.seeds, ...added]);
      // Another process may have added seeds since they were read above.
      const update: SettingsUpdate = (now) =>
        now ? jobSettings(given, added, now.settings) : { ...defaults, ...changes };
      await this.#collections.put(name, update);
    }
    const collection = await this.#collections.get(name);
    // Some clients send every argument again each time they poll, and that must disturb nothing.
    const changed = (await collection.state()).settingsVersion !== before?.settingsVersion;
    if (given.pause) await this.#pause(collection, given);
    else if (given.restart) await this.#collections.start(name, 'new');
    else if (given.roundStart) await this.#startRound(collection);
    else if (given.pause === false || (changed && !(before && isPaused(before))))
      await this.#resume(collection, changed);
    const warnings = warningsFor(given);
    return {
      ...(added.length > 0 && { response: 'Successfully added urls for spidering.' }),
      jobs: [await jobOf(collection, base)],
      ...(warnings.length > 0 && { warnings }),
    };
  }

  async #pause(collection: OpenCollection, { restart, roundStart }: JobArguments): Promise<void> {
    await this.#collections.stop(collection.name);
    if (restart) await collection.store.control.reset();
    else if (roundStart) await collection.refresh();
    await collection.store.control.patch({ stoppingAt: Date.now() });
  }

  async #startRound(collection: OpenCollection): Promise<void> {
    // A crawler that has just found its work done would end without seeing more.
    await collection.stop();
    await collection.refresh();
    await this.#collections.start(collection.name);
  }

  async #resume(collection: OpenCollection, changed: boolean): Promise<void> {
    if (changed) await collection.stop();
    const { control, reports } = collection.store;
    const [state, { settings }] = [await collection.state(), await collection.configuration()];
    const finished = state.round.endedAt !== null && nextRoundAt(state, settings) === null;
    // A start would try its failed URLs again, and so end the same round twice.
    if (finished && settings.idleTime === 0 && !(await reports.nextHook('roundWebhook')))
      await control.patch({ stoppingAt: null, error: null });
    else await this.#collections.start(collection.name);
  }
}
