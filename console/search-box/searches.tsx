import { useState } from 'preact/hooks';
import { searchLog } from '../api/routes.js';
import type { LoggedSearch } from '../api/types.js';
import { useRequest } from '../api/use-request.js';
import { Button } from '../components/button.js';
import { Card } from '../components/card.js';
import { Dialog } from '../components/dialog.js';
import { Failure } from '../components/states.js';
import { type Column, Table } from '../components/table.js';
import { runWithToast } from '../components/toasts.js';
import { count, counted } from '../format.js';
import { addressOf } from '../route.js';

const SHOWN = 25;
const POLL_MS = 5000;

export function Searches({ collection, hideIfEmpty }: { collection: string; hideIfEmpty: boolean }) {
  const { data, error, reload } = useRequest(
    collection,
    (signal) => searchLog.read(collection, SHOWN, signal),
    POLL_MS,
  );
  const [asked, setAsked] = useState(false);
  if (error) return <Failure error={error} retry={reload} />;
  if (!data || (hideIfEmpty && !data.commonest.length)) return null;

  const columns: Column<LoggedSearch>[] = [
    {
      name: 'Query',
      class: 'grow',
      cell: ({ query }) => (
        <a class="clip" dir="auto" title={query} href={addressOf(collection, 'search', { q: query })}>
          {query}
        </a>
      ),
    },
    { name: 'Searches', class: 'number', cell: (search) => count(search.count) },
    {
      name: 'Results',
      class: 'number',
      cell: ({ results, partial }) => `${count(results)}${partial ? ' partial' : ''}`,
    },
    { name: 'Last', class: 'muted wide-only', cell: ({ lastSearched }) => lastSearched },
  ];
  const list = (title: string, rows: LoggedSearch[], empty: string) => (
    <Card title={title}>
      <Table label={title} columns={columns} rows={rows} keyOf={({ query }) => query} empty={empty} />
    </Card>
  );
  const clear = () =>
    runWithToast(async () => {
      const { removed } = await searchLog.clear(collection);
      reload();
      return `Forgot ${counted(removed, 'query', 'queries')}.`;
    });

  return (
    <>
      <div class="columns">
        {list('Commonest searches', data.commonest, 'Nobody has searched with the key yet.')}
        {list('Searches that found nothing', data.unanswered, 'There are none so far.')}
      </div>
      <div class="heading">
        <p class="muted small">
          A search is counted a few seconds after the typing ends. Nothing is stored about who searched. Results are
          partial if no page had every word.
        </p>
        <Button disabled={!data.commonest.length} onClick={() => setAsked(true)}>
          Clear the log
        </Button>
      </div>
      {asked && (
        <Dialog
          title="Clear the log of searches?"
          confirm={{ label: 'Clear', danger: true, run: clear }}
          onClose={() => setAsked(false)}
        >
          <p>Both lists start again from nothing. It cannot be undone.</p>
        </Dialog>
      )}
    </>
  );
}
