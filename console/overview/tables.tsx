import type { ComponentChildren } from 'preact';
import type { Status } from '../api/types.js';
import { Badge } from '../components/badge.js';
import { Card } from '../components/card.js';
import { Table } from '../components/table.js';
import { count, counted, duration } from '../format.js';
import { addressOf } from '../route.js';

const HEALTH = {
  ok: <Badge tone="good">Healthy</Badge>,
  paused: <Badge tone="warn">Paused</Badge>,
  dead: <Badge tone="bad">Dead</Badge>,
};

const NameCell = ({ name, problem }: { name: ComponentChildren; problem: string | null | undefined }) => (
  <>
    <span class="clip">{name}</span>
    {problem && <span class="problem muted">{problem}</span>}
  </>
);

export function Hosts({ status }: { status: Status }) {
  const { collection, queues, time } = status;
  const all = status['n-hosts-pending'];
  const aside = all > queues.length && <span class="muted small">The busiest of {counted(all, 'host')}</span>;
  return (
    <Card title="Hosts" aside={aside}>
      <Table
        label="Hosts"
        rows={queues}
        keyOf={({ host }) => host}
        columns={[
          {
            name: 'Host',
            class: 'grow',
            cell: ({ host, reason }) => (
              <NameCell name={<a href={addressOf(collection, 'urls', { host })}>{host}</a>} problem={reason} />
            ),
          },
          {
            name: 'Backlog',
            class: 'number',
            cell: ({ host, pending }) => (
              <a href={addressOf(collection, 'urls', { host, queued: 'true' })}>{count(pending)}</a>
            ),
          },
          { name: 'Delay', class: 'number', cell: ({ delay }) => duration(delay) },
          {
            name: 'Next request',
            class: 'number wide-only',
            cell: (host) => (host['next-time'] - time > 1 ? `in ${duration(host['next-time'] - time)}` : 'now'),
          },
          { name: 'Health', cell: ({ health }) => HEALTH[health] },
        ]}
        empty="No host has URLs waiting."
      />
    </Card>
  );
}

export function Workers({ status }: { status: Status }) {
  const fetched = (id: string): number => status.workers.find((worker) => worker.id === id)?.fetched ?? 0;
  return (
    <Card title="Workers">
      <Table
        label="Workers"
        rows={status['crawler-status']}
        keyOf={({ id }) => id}
        columns={[
          { name: 'Worker', class: 'grow', cell: ({ id }) => <NameCell name={id} problem={null} /> },
          { name: 'Fetched this round', class: 'number', cell: ({ id }) => count(fetched(id)) },
          { name: 'Up for', class: 'number wide-only', cell: (worker) => duration(worker['this-elapsed']) },
          {
            name: 'State',
            cell: ({ final, idle }) => (
              <Badge tone={final ? 'plain' : idle ? 'good' : 'busy'}>
                {final ? 'Ended' : idle ? 'Idle' : 'Working'}
              </Badge>
            ),
          },
        ]}
        empty="No worker has run in this round."
      />
    </Card>
  );
}

export const Sinks = ({ status: { sinks, collection } }: { status: Status }) => (
  <Card title="Sinks">
    <Table
      label="Sinks"
      rows={sinks}
      keyOf={({ name }) => name}
      columns={[
        { name: 'Sink', class: 'grow', cell: ({ name, error }) => <NameCell name={name} problem={error} /> },
        { name: 'Behind', class: 'number', cell: ({ behind }) => counted(behind, 'change') },
        {
          name: 'Rejected',
          class: 'number',
          cell: ({ rejected }) =>
            rejected && <a href={addressOf(collection, 'urls', { rejected: 'true' })}>{count(rejected)}</a>,
        },
        {
          name: 'State',
          cell: ({ error, behind }) => (
            <Badge tone={error ? 'bad' : behind ? 'busy' : 'good'}>
              {error ? 'Failing' : behind ? 'Behind' : 'In step'}
            </Badge>
          ),
        },
      ]}
      empty={
        <>
          Documents go to the built-in index only.{' '}
          <a href={addressOf(collection, 'settings', { find: 'sinks' })}>Add a sink</a>
        </>
      }
    />
  </Card>
);
