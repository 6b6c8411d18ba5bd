import {
  isBlankFilter,
  parseFilter,
  URL_ACTIONS,
  type UrlAction,
  type UrlFilterInput,
  type UrlView,
  urlFilterSchema,
} from '../catalog/index.js';
import { jsonLine } from '../files/index.js';
import { counted, messageOf, UsageError, upTo } from '../model/index.js';
import { type LocationFlags, withCollection } from './location.js';
import { plain, write, writeAll } from './terminal.js';

type UrlsFlags = LocationFlags & Record<string, unknown> & { limit?: number; json?: boolean; csv?: boolean };

const DONE: Record<UrlAction, string> = {
  'fetch-first': 'will be fetched first',
  'mark-unfetched': 'marked unfetched',
  delete: 'deleted',
  release: 'released',
};

const line = ({ outcome, status, hops, url, reason }: UrlView): string =>
  `${plain(`${outcome.padEnd(18)} ${String(status ?? '-').padEnd(3)} hop ${String(hops).padEnd(2)} ${url}${reason.includes(':') ? `  (${reason.slice(reason.indexOf(':') + 2)})` : ''}`)}\n`;

/** Refuses a bad filter before anything is printed, and names it by its flag. */
function checkFilter(filter: UrlFilterInput): void {
  try {
    parseFilter(filter);
  } catch (error) {
    const asFlag = (name: string): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    throw new UsageError(messageOf(error).replace(/^\w+(?=:)/, asFlag));
  }
}

export async function urls(flags: UrlsFlags): Promise<void> {
  const filter = Object.fromEntries(
    Object.entries(flags).filter(([name]) => name in urlFilterSchema.shape),
  ) as UrlFilterInput;
  const [action, another] = URL_ACTIONS.filter(
    (name) => flags[name.replace(/-(\w)/, (_, letter: string) => letter.toUpperCase())],
  );
  if (another) throw new UsageError(`--${action} and --${another} cannot go together. Give one action.`);
  if (action && flags.limit !== undefined)
    throw new UsageError(`--${action} applies to every match, so it takes no --limit. Narrow the filter.`);
  if (action === 'delete' && isBlankFilter(filter))
    throw new UsageError('--delete needs a filter. To delete every URL, give --min-hops 0.');
  checkFilter(filter);

  await withCollection(flags, async (collection) => {
    if (action) {
      const count = await collection.act(action, filter);
      return write(flags.json ? jsonLine({ action, count }) : `${counted(count, 'URL')} ${DONE[action]}.\n`);
    }
    const batches = upTo(collection.urls(filter), flags.limit);
    if (flags.csv) return writeAll((await import('../catalog/index.js')).urlCsv(batches));
    let any = false;
    for await (const batch of batches) {
      any = true;
      await write(batch.map(flags.json ? jsonLine : line).join(''));
    }
    if (!any) console.error('No URL matches.');
  });
}
