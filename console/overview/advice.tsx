import { useState } from 'preact/hooks';
import { listUrls, unfollow } from '../api/routes.js';
import type { Status } from '../api/types.js';
import { useRequest } from '../api/use-request.js';
import { Button, LinkButton } from '../components/button.js';
import { Dialog } from '../components/dialog.js';
import { Notice } from '../components/notice.js';
import { TextWithCode } from '../components/text-with-code.js';
import { runWithToast } from '../components/toasts.js';
import { LIMITS, sourceOf } from '../crawl-state.js';
import { counted } from '../format.js';
import { addressOf, type Query, type Screen } from '../route.js';
import { Incidents } from './incidents.js';

interface Props {
  status: Status;
  onChange: () => void;
}

const linkTo = (collection: string) => (label: string, screen: Screen, query?: Query) => (
  <LinkButton href={addressOf(collection, screen, query)}>{label}</LinkButton>
);

/** Returns the narrowest range that allows the address named in a refusal. */
function rangeFor(reason: string): string {
  const address = /\b\d{1,3}(\.\d{1,3}){3}\b|(?<![\w:])[\da-f]*:[\da-f]*:[\da-f:]+/i.exec(reason)?.[0];
  return address ? `${address}/${address.includes(':') ? 128 : 32}` : 'CIDR';
}

/** When nothing is indexed and nothing is queued, the first seed's outcome explains why. */
function NothingIndexed({ status }: { status: Status }) {
  const { collection } = status;
  const { data } = useRequest(JSON.stringify(status.outcomes), (signal) => listUrls(collection, { limit: 1 }, signal));
  if (!data) return null;
  const [seed] = data.urls;
  const link = linkTo(collection);
  if (!seed) {
    return (
      <Notice tone="plain" title="There is nothing to crawl yet." action={link('Add a seed', 'settings')}>
        A crawl starts from one or more seed URLs.
      </Notice>
    );
  }
  if (!status.outcomes['private-address']) {
    return (
      <Notice
        tone="warn"
        title="Nothing was indexed, not even the first seed."
        action={link('See why', 'url', { url: seed.url })}
      >
        <TextWithCode text={seed.reason} />
      </Notice>
    );
  }
  return (
    <Notice tone="warn" title="This site is at a private address.">
      Seine keeps out of private networks unless whoever runs the server allows them. Restart the server with this flag
      added, and the crawler tries the site again.
      <pre>seine serve --allow-private {rangeFor(seed.reason)}</pre>
    </Notice>
  );
}

function Following({ status, onChange }: Props) {
  const [asked, setAsked] = useState(false);
  const source = sourceOf(status);
  if (!source) return null;
  const stop = () =>
    runWithToast(async () => {
      await unfollow(status.collection);
      onChange();
      return 'It follows no longer, and can be crawled.';
    });
  return (
    <>
      <Notice
        tone={source.error ? 'bad' : 'plain'}
        title={`This is a copy of ${source.url}.`}
        action={<Button onClick={() => setAsked(true)}>Stop following</Button>}
      >
        {source.error ?? 'It takes its changes from there, so it cannot be crawled or changed here.'}
      </Notice>
      {asked && (
        <Dialog title="Stop following?" confirm={{ label: 'Keep the copy', run: stop }} onClose={() => setAsked(false)}>
          <p>The documents stay. To follow again takes a new rebase, and the source's token.</p>
        </Dialog>
      )}
    </>
  );
}

export function Advice({ status, onChange }: Props) {
  const limit = LIMITS[status.complete ?? ''];
  const held = status['n-held-deletions'];
  const [troubled, ...alsoTroubled] = status.queues.filter(({ health }) => health !== 'ok');
  const nothingIndexed =
    !status['n-documents'] && !status['n-pending'] && !status['upgrade-schema'] && !sourceOf(status);
  const failing = [...status.sinks, ...status.hooks].filter(({ error }) => error);
  const outside = status.outcomes['out-of-scope'] ?? 0;
  const link = linkTo(status.collection);
  return (
    <>
      {status.error && (
        <Notice tone="bad" title="The crawler stopped.">
          {status.error}
        </Notice>
      )}
      {status['from-cache'] && !status['performing-vacuum'] && (
        <Notice tone="warn" title="The database does not answer.">
          These are the last figures that could be read.
        </Notice>
      )}
      <Following status={status} onChange={onChange} />
      <Incidents status={status} onChange={onChange} />
      {nothingIndexed && <NothingIndexed status={status} />}
      {troubled && !nothingIndexed && (
        <Notice
          tone="warn"
          title={`${troubled.host} is ${troubled.health === 'dead' ? 'not answering' : 'paused'}.`}
          action={link('See its URLs', 'urls', { host: troubled.host })}
        >
          {troubled.reason && `The cause: ${troubled.reason}. `}Its URLs and documents are kept, and it will be tried
          again.
          {alsoTroubled.length > 0 && ' More hosts in trouble are listed below.'}
        </Notice>
      )}
      {status['n-documents'] === 1 && !status['n-pending'] && outside > 0 && (
        <Notice
          tone="plain"
          title="Only one page was indexed."
          action={link('Widen the scope', 'settings', { group: 'Scope' })}
        >
          {counted(outside, 'link')} led outside the scope.
        </Notice>
      )}
      {status['awaited-seed'] && (
        <Notice
          tone="warn"
          title="A new seed has not given a page yet."
          action={link('See why', 'url', { url: status['awaited-seed'] })}
        >
          The seeds that it replaces keep their pages until it has.
        </Notice>
      )}
      {held > 0 && !status['n-incidents'] && (
        <Notice
          tone="warn"
          title={`${counted(held, 'document')} held.`}
          action={link('Review them', 'urls', { held: 'true' })}
        >
          They stay as they were until you release them, or another visit confirms what the site now answers.
        </Notice>
      )}
      {limit && (
        <Notice
          tone="plain"
          title="The crawl reached a limit."
          action={link('Change the limit', 'settings', { find: limit })}
        >
          Raise or clear <code>{limit}</code> to go further.
        </Notice>
      )}
      {status['n-shells'] > 0 && (
        <Notice
          tone="plain"
          title="Some pages arrived empty."
          action={link('Set rendering', 'settings', { find: 'render' })}
        >
          They draw their content with scripts, which Seine runs only when rendering is on.
        </Notice>
      )}
      {failing.map(({ name, error }) => (
        <Notice key={name} tone="warn" title={`Delivery to ${name} is failing.`}>
          {error}
        </Notice>
      ))}
    </>
  );
}
