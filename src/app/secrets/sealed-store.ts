import { isDeepStrictEqual } from 'node:util';
import {
  type Cipher,
  type Settings,
  type SinkSettings,
  sealSecrets,
  sealText,
  unsealSecrets,
  unsealText,
} from '../../settings/index.js';
import { endpointsOf, sinkNames } from '../configuration.js';
import type { Configuration, Store, StoredSecrets } from '../store/store.js';

function mapConfiguration(
  configuration: Configuration,
  change: typeof sealSecrets | typeof unsealSecrets,
  cipher: Cipher,
): Configuration {
  const { input, settings, trustedEndpoints } = configuration;
  const changed = change<Settings>(settings, cipher);
  const [before, after] = [endpointsOf(settings), endpointsOf(changed)];
  return {
    ...configuration,
    input: change(input, cipher),
    settings: changed,
    trustedEndpoints: trustedEndpoints.flatMap((url) => after[before.indexOf(url)] ?? []),
  };
}

/** Format 2 masked only the password in the name under which a sink's position is kept. */
function maskedOutlet(name: string): string {
  const [, kind, url] = /^(opensearch|elasticsearch|meilisearch|webhook)=(.*)$/s.exec(name) ?? [];
  return (url && sinkNames({ sinks: [{ kind, url } as SinkSettings] })[0]) || name;
}

/** Brings what is stored under this process's key: secrets that format 2 kept as given, and those under another key. */
export async function reseal(store: Store, cipher: Cipher): Promise<void> {
  await store.ready;
  const { reports, secrets } = store;
  const configuration = await reports.configuration();
  if (!configuration) return;
  const before: StoredSecrets = {
    configuration,
    sourceKey: (await reports.state()).following ? await secrets.sourceKey() : null,
    outlets: (await reports.outlets()).map(({ name }) => name),
  };
  const after: StoredSecrets = {
    configuration: mapConfiguration(mapConfiguration(configuration, unsealSecrets, cipher), sealSecrets, cipher),
    sourceKey: before.sourceKey && sealText(unsealText(before.sourceKey, cipher), cipher),
    outlets: before.outlets.map(maskedOutlet),
  };
  if (!isDeepStrictEqual(before, after)) await secrets.replace(before, after);
}

/** A role may be a proxy and a store has getters, so neither can be copied. */
const overriding = <Base extends object>(base: Base, overrides: Partial<Base>): Base =>
  Object.setPrototypeOf(overrides, base);

/**
 * A store whose secrets are encrypted on their way in and decrypted on their way out, so the database never sees one.
 * Only a process that configures, crawls or follows reseals: one that merely reads may be on a machine whose key the
 * workers will never have.
 */
export function sealedStore(store: Store, cipher: Cipher): Store {
  const { control, frontier, replica, reports } = store;
  const unsealed = (stored: Configuration | undefined) => stored && mapConfiguration(stored, unsealSecrets, cipher);
  let resealed = false;
  async function afterReseal<T>(work: () => Promise<T>): Promise<T> {
    if (!resealed) await reseal(store, cipher);
    resealed = true;
    return work();
  }
  return overriding(store, {
    control: overriding(control, {
      configure: (configuration, change) =>
        afterReseal(async () => {
          // The store compares what it holds, which may be under another key than this process would use.
          const previous = await reports.configuration();
          if (JSON.stringify(unsealed(previous)) !== JSON.stringify(change.previous)) return 'stale';
          return control.configure(mapConfiguration(configuration, sealSecrets, cipher), { ...change, previous });
        }),
    }),
    frontier: overriding(frontier, { join: (...given) => afterReseal(() => frontier.join(...given)) }),
    replica: overriding(replica, {
      follow: (source) => afterReseal(() => replica.follow({ ...source, token: sealText(source.token, cipher) })),
      async hold(holder) {
        const held = await afterReseal(() => replica.hold(holder));
        return held && { ...held, token: unsealText(held.token, cipher) };
      },
    }),
    reports: overriding(reports, { configuration: async () => unsealed(await reports.configuration()) }),
  });
}
