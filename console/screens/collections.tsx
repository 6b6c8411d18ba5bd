import { getStatus, listCollections } from '../api/routes.js';
import type { Outcomes, Status, Summary } from '../api/types.js';
import { useRequest } from '../api/use-request.js';
import { Badge } from '../components/badge.js';
import { Icon } from '../components/icon.js';
import { ShareBar } from '../components/share-bar.js';
import { Failure, Loading } from '../components/states.js';
import { type Column, Table } from '../components/table.js';
import { healthOf, stateOf } from '../crawl-state.js';
import { count, counted, rounded } from '../format.js';
import { addressOf, NEW_CRAWL, type Query } from '../route.js';
import { NewCrawl } from './new-crawl.js';

const POLL_MS = 3000;

/** A collection that cannot be read has no status. */
type Row = Summary & { status: Status | undefined };

async function readRows(signal: AbortSignal): Promise<Row[]> {
  const summaries = await listCollections(signal);
  return Promise.all(
    summaries.map(async (one) => ({ ...one, status: await getStatus(one.name, signal).catch(() => undefined) })),
  );
}

const StateLabel = ({ label, ...look }: ReturnType<typeof stateOf>) => <Badge {...look}>{label}</Badge>;

const countColumn = (name: string, filter: Query, of: (status: Status) => number): Column<Row> => ({
  name,
  class: 'number wide-only',
  cell: ({ name, status }) =>
    status &&
    (of(status) ? <a href={addressOf(name, 'urls', filter)}>{count(of(status))}</a> : <span class="muted">0</span>),
});

const columnsOf = (outcomes: Outcomes): Column<Row>[] => [
  {
    name: 'Collection',
    class: 'grow',
    cell: ({ name, seed, error, status }) => (
      <>
        <a class="title-link clip" href={addressOf(name, 'overview')}>
          {name}
        </a>
        <span class="clip muted">{error ?? seed ?? 'No seed'}</span>
        <span class="narrow-only">{status && <StateLabel {...healthOf(status)} />}</span>
      </>
    ),
  },
  {
    name: 'State',
    cell: ({ status }) => (status ? <StateLabel {...stateOf(status)} /> : <Badge tone="bad">Unreadable</Badge>),
  },
  { name: 'Health', class: 'wide-only', cell: ({ status }) => status && <StateLabel {...healthOf(status)} /> },
  {
    name: 'Progress',
    class: 'widest-only',
    cell: ({ status }) => status && <ShareBar status={status} outcomes={outcomes} />,
  },
  countColumn('Indexed', { outcome: 'indexed' }, (status) => status.outcomes.indexed ?? 0),
  countColumn('Queued', { queued: 'true' }, (status) => status['n-pending']),
  countColumn('Failed', { outcome: 'failed' }, (status) => status['n-errors']),
  { name: 'Pages/s', class: 'number widest-only', cell: ({ status }) => status && rounded(status['pages-per-second']) },
];

export function Collections({ outcomes }: { outcomes: Outcomes }) {
  const { data: rows, error, reload } = useRequest('collections', readRows, POLL_MS);
  if (error) return <Failure whole error={error} retry={reload} />;
  if (!rows) return <Loading />;
  if (!rows.length) return <NewCrawl first />;
  const documents = rows.reduce((sum, { status }) => sum + (status?.['n-documents'] ?? 0), 0);
  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>Collections</h1>
          <p class="muted">
            {counted(documents, 'document')} in {counted(rows.length, 'collection')}
          </p>
        </div>
        <a class="button primary" href={NEW_CRAWL}>
          <Icon name="plus" />
          New crawl
        </a>
      </div>
      <div class="card">
        <Table label="Collections" class="roomy" columns={columnsOf(outcomes)} rows={rows} keyOf={({ name }) => name} />
      </div>
    </div>
  );
}
