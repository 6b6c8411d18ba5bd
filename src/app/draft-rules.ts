import { reasonOf, robotsRefusal } from '../catalog/index.js';
import { anyUrl, Flag, hostOf, isWebUrl, OUTCOMES, UsageError, urlKey } from '../model/index.js';
import { Rules, scopeProbes, scopeRoots } from '../policy/index.js';
import type { Settings } from '../settings/index.js';
import type { Collection } from './collection.js';
import { reconfigure } from './configuration.js';

const MAX_SEEDS_READ = 10_000;

/** The seeds that saving the draft would leave: its own, and those that came from a list or by a seed's redirect. */
async function seedKeys(collection: Collection | undefined, draft: Settings): Promise<string[]> {
  const own = new Set(draft.seeds.map(urlKey));
  if (!collection) return [...own];
  const stored = await collection.store.reports.seeds(MAX_SEEDS_READ);
  const dropped = new Set((await collection.configuration()).settings.seeds.map(urlKey).filter((key) => !own.has(key)));
  for (const { key, outcome, target } of stored) {
    if (!dropped.has(key)) own.add(key);
    else if (outcome === 'redirect' && target) dropped.add(target);
  }
  return [...own];
}

/** Tests a URL against unsaved settings, which are laid over the collection's if it exists. */
export async function judgeDraft(collection: Collection | undefined, typed: string, given: unknown) {
  const url = anyUrl(typed);
  if (!isWebUrl(url)) throw new UsageError('url: only http and https URLs are crawled.', 'url');
  const key = urlKey(url);
  await collection?.store.ready;
  const { settings } = await reconfigure(await collection?.configuration(), given, 'api');
  const rules = new Rules(settings);
  const facts = await collection?.store.reports.facts(key);
  const seeds = await seedKeys(collection, settings);
  const probes = new Set(settings.scope === 'any' ? [] : scopeProbes(key, settings.scope));
  const inScope = seeds.some((seed) => scopeRoots(seed).some((root) => probes.has(root)));
  const flags = ((facts?.record?.flags ?? 0) & ~Flag.seed) | (seeds.includes(key) ? Flag.seed : 0);

  const record = { url, host: hostOf(key), hops: facts?.record?.hops ?? 0, flags };
  const refusal = rules.refusal(record, inScope) ?? robotsRefusal(url, facts?.robots, settings);
  const unprocessed = refusal ? undefined : rules.unprocessed(url, flags);
  const verdict = refusal ?? (unprocessed ? { outcome: 'not-processed' as const, detail: unprocessed } : undefined);
  const cause = verdict && (verdict.outcome === 'trap' || !verdict.detail ? reasonOf(verdict) : verdict.detail);
  return {
    url,
    crawled: !refusal,
    indexed: !verdict,
    outcome: verdict?.outcome ?? null,
    group: verdict ? OUTCOMES[verdict.outcome].group : null,
    rule: verdict?.detail ?? null,
    explanation: verdict
      ? `It would ${refusal ? 'not be fetched' : 'be fetched for its links only'}: ${cause}.`
      : 'The rules allow it to be fetched and indexed.',
  };
}
