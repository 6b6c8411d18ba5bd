import type { SettingsUpdate } from '../crawl/index.js';
import { UsageError } from '../model/index.js';
import { isNarrower } from '../policy/index.js';
import type { Settings } from '../settings/index.js';

/** A model may not know how large a site is, so a collection that it makes has a limit unless it gives one. */
export const FIRST_PAGE_LIMIT = 1000;

function refuse(field: string, stored: string): never {
  throw new UsageError(
    `${field}: this collection has ${stored}, which a tool cannot reduce. Leave ${field} out, or name a new collection.`,
    field,
  );
}

/**
 * The change of settings that `start_crawl` makes. A narrower scope would delete documents, and a lower limit would
 * leave some out of every later refresh. To ignore either would crawl more than was asked for, so both are refused.
 */
export const addSite =
  (seed: string, scope: Settings['scope'] | undefined, maxPages: number | undefined): SettingsUpdate =>
  (stored) => {
    if (!stored) return { seeds: [seed], scope, maxPages: maxPages ?? FIRST_PAGE_LIMIT };
    const { settings } = stored;
    if (scope && isNarrower(scope, settings.scope)) refuse('scope', `the scope "${settings.scope}"`);
    if (maxPages && maxPages < (settings.maxPages ?? Number.POSITIVE_INFINITY))
      refuse(
        'maxPages',
        settings.maxPages === null ? 'room for any number of pages' : `a limit of ${settings.maxPages}`,
      );
    return { seeds: [...settings.seeds, seed], scope, maxPages };
  };
