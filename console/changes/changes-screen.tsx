import { listChanges, listPeriods } from '../api/routes.js';
import type { RoundChange, Status } from '../api/types.js';
import { useRequest } from '../api/use-request.js';
import { Choices } from '../components/choices.js';
import { Notice } from '../components/notice.js';
import { Paged } from '../components/paged.js';
import { Empty, Failure, Loading } from '../components/states.js';
import { UrlLink } from '../components/url-link.js';
import { capitalized, count, counted, dateTime } from '../format.js';
import { addressOf, go, type Query } from '../route.js';
import { inConsoleTerms } from '../wording.js';
import { EditView } from './edit-view.js';

export const KINDS_OF_CHANGE = ['added', 'changed', 'deleted'] as const;

const PAGE = 50;
const ROUNDS = 100;
const POLL_MS = 3000;

const Change = ({ collection, change: { url, title, reason, edit } }: { collection: string; change: RoundChange }) => (
  <div class="finding">
    {title && (
      <h2 class="clip" dir="auto">
        {title}
      </h2>
    )}
    <UrlLink collection={collection} url={url} />
    {reason && <p class="muted small wrap">{inConsoleTerms(reason).replaceAll('`', '')}</p>}
    {edit && <EditView edit={edit} />}
  </div>
);

export function ChangesScreen({ status, query }: { status: Status; query: Query }) {
  const { collection } = status;
  const {
    data: rounds,
    error,
    reload,
  } = useRequest(
    `${status.round} ${status.complete}`,
    (signal) => listPeriods(collection, 'round', ROUNDS, signal),
    POLL_MS,
  );
  if (!rounds) return error ? <Failure whole error={error} retry={reload} /> : <Loading />;
  const round = rounds.find(({ number }) => String(number) === query.round) ?? rounds[0];
  if (!round)
    return (
      <Empty whole icon="refresh" title="Nothing has been crawled yet">
        Each round's added, changed and deleted pages will be listed here.
      </Empty>
    );
  const { number, documents } = round;
  const kind =
    KINDS_OF_CHANGE.find((one) => one === query.kind) ?? KINDS_OF_CHANGE.find((one) => documents[one]) ?? 'changed';
  const held = number === status.round ? status['n-held-deletions'] : 0;
  return (
    <div class="stack">
      <div class="heading">
        <div>
          <h1>Changes</h1>
          <p class="muted">
            Round {number} began on {dateTime(round.startedAt)}
            {round.endedAt ? '' : ' and has not ended'}.
          </p>
        </div>
        <select
          class="round-choice"
          aria-label="Round"
          value={number}
          onChange={({ currentTarget }) => go(addressOf(collection, 'changes', { round: currentTarget.value }))}
        >
          {rounds.map((one) => (
            <option key={one.number} value={one.number}>
              Round {one.number}
            </option>
          ))}
        </select>
      </div>
      {query.round && query.round !== String(number) && (
        <Notice tone="warn">
          Round {query.round} is not among the rounds that can be shown, so this is the latest.
        </Notice>
      )}
      <Choices
        label="Kinds of change"
        choices={KINDS_OF_CHANGE.map((one) => ({
          label: `${capitalized(one)} ${count(documents[one])}`,
          href: addressOf(collection, 'changes', { round: number, kind: one }),
          chosen: one === kind,
        }))}
      />
      {held > 0 && (
        <Notice tone="warn">
          <a href={addressOf(collection, 'urls', { held: 'true' })}>{counted(held, 'page')}</a> kept unchanged until the
          site's answer is confirmed, and not counted here.
        </Notice>
      )}
      <div class="card" key={`${number} ${kind}`}>
        <Paged
          version={documents[kind]}
          everyMs={number === status.round ? POLL_MS : undefined}
          read={(after, signal) => listChanges(collection, { round: number, kind, after, limit: PAGE }, signal)}
        >
          {({ changes }) =>
            changes.length ? (
              changes.map((change) => <Change key={change.cursor} collection={collection} change={change} />)
            ) : (
              <p class="nothing">This round {kind} no page.</p>
            )
          }
        </Paged>
      </div>
    </div>
  );
}
