import { useState } from 'preact/hooks';
import { act } from '../api/routes.js';
import type { Outcomes, Status, UrlAction } from '../api/types.js';
import { Dialog } from '../components/dialog.js';
import { Menu } from '../components/menu.js';
import { runWithToast } from '../components/toasts.js';
import { isFrozen, isRunning } from '../crawl-state.js';
import { counted } from '../format.js';
import type { Query } from '../route.js';
import { describeFilter } from './filters.js';

const ACTIONS: Record<UrlAction, { label: string; help: string; done: string; queues?: true; danger?: true }> = {
  'fetch-first': {
    label: 'Fetch first',
    help: 'Move to the front of the queue.',
    done: 'moved to the front of the queue',
    queues: true,
  },
  'mark-unfetched': {
    label: 'Mark unfetched',
    help: 'Queue again, to be fetched in full.',
    done: 'queued to be fetched in full',
    queues: true,
  },
  release: {
    label: 'Release held documents',
    help: 'Accept what the site now answers. Pages that are gone or behind a wall lose their documents.',
    done: 'released',
    danger: true,
  },
  delete: { label: 'Delete', help: 'Remove from the index and from every sink.', done: 'deleted', danger: true },
};

/** The API refuses an empty filter for a deletion, so this filter matches every URL instead. */
const EVERY_URL = { minHops: '0' };

interface Props {
  status: Status;
  outcomes: Outcomes;
  filter: Query;
  disabled?: boolean;
  onDone: () => void;
}

/** An action applies to every URL that the filter matches, not only to those on screen, so it asks for confirmation. */
export function Actions({ status, outcomes, filter, disabled = false, onDone }: Props) {
  const [asked, setAsked] = useState<UrlAction>();
  const conditions = Object.entries(filter).map(([name, value]) => describeFilter(name, value, outcomes));
  const run = (action: UrlAction): Promise<void> =>
    runWithToast(async () => {
      const n = await act(status.collection, action, conditions.length ? filter : EVERY_URL);
      onDone();
      const waits = n > 0 && ACTIONS[action].queues && !isRunning(status);
      return `${counted(n, 'URL')} ${ACTIONS[action].done}.${waits ? ' The crawler is stopped: start it from the overview.' : ''}`;
    }, 'Applying the action…');
  const items = (Object.keys(ACTIONS) as UrlAction[])
    .filter((action) => action !== 'release' || status['n-held-deletions'] > 0)
    .map((action) => ({ ...ACTIONS[action], disabled: disabled || isFrozen(status), run: () => setAsked(action) }));
  return (
    <>
      <Menu label="Actions" items={items} />
      {asked && (
        <Dialog
          title={`${ACTIONS[asked].label}?`}
          confirm={{ ...ACTIONS[asked], run: () => void run(asked) }}
          onClose={() => setAsked(undefined)}
        >
          <p>{ACTIONS[asked].help}</p>
          {filter.url ? (
            <p>
              This applies to <strong>{filter.url}</strong>
            </p>
          ) : (
            <p>
              This applies to{' '}
              <strong>{conditions.length ? 'every URL that matches' : 'every URL of the collection'}</strong>, not only
              to those on screen.
            </p>
          )}
          {!filter.url && conditions.length > 0 && <p class="muted">{conditions.join(' · ')}</p>}
        </Dialog>
      )}
    </>
  );
}
