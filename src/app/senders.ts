import { incidentView } from '../crawl/incidents/view.js';
import type { Store } from '../crawl/store.js';
import { runCommand } from '../delivery/command.js';
import type { Sender } from '../delivery/deliveries.js';
import { withRefill } from '../delivery/refill.js';
import { hookSender, sinkSender } from '../delivery/senders.js';
import type { Period, Send } from '../model/index.js';
import type { Settings } from '../settings/index.js';
import { sinkNames } from './configuration.js';

/** A session or round as webhooks, the command and the API give it. */
export const periodView = ({ startedAt, endedAt, incidents, ...counts }: Period) => ({
  ...counts,
  incidents: incidents.map(incidentView),
  startedAt: new Date(startedAt).toISOString(),
  endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
});

export interface SenderParts {
  store: Store;
  collection: string;
  /** As stored, and with its secrets filled in. */
  written: Settings;
  live: Settings;
  /** Takes an endpoint's URL as it is written. */
  senderFor(url: string): Promise<Send>;
}

/** A sender for each sink and hook in the settings. */
export async function openSenders({ store, collection, written, live, senderFor }: SenderParts): Promise<Sender[]> {
  const senders: Sender[] = [];
  const names = sinkNames(written);
  for (const [i, settings] of live.sinks.entries()) {
    const { openSink } = await import('../delivery/sinks/open-sink.js');
    const sink = openSink(settings, collection, await senderFor(written.sinks[i]?.url ?? ''));
    senders.push(withRefill(sinkSender(names[i] ?? '', sink, store.documents), sink));
  }

  const { id: collectionId } = await store.reports.state();
  const event = (kind: 'session' | 'round', id: number, period: Period) => ({
    id: `${collectionId}-${id}`,
    type: `${kind}.ended`,
    collection,
    [kind]: periodView(period),
  });
  for (const kind of ['session', 'round'] as const) {
    const hook = `${kind}Webhook` as const;
    const url = live[hook];
    if (url === null) continue;
    const { postSigned } = await import('../delivery/sinks/webhook.js');
    const send = await senderFor(written[hook] ?? '');
    senders.push(
      hookSender(hook, store.reports, async (id, period, signal) => {
        const own = event(kind, id, period);
        const notice =
          kind === 'round' && live.roundWebhookFormat === 'diffbot'
            ? await (await import('../diffbot/view.js')).jobNotice(store.reports, collection, written)
            : undefined;
        const body = notice ? { id: own.id, ...notice.job } : own;
        await postSigned(send, url, live.webhookSecret, body, signal, notice?.headers);
        return null;
      }),
    );
  }
  const { sessionCommand } = live;
  if (sessionCommand !== null) {
    senders.push(
      hookSender('sessionCommand', store.reports, (id, period, signal) =>
        runCommand(sessionCommand, event('session', id, period), signal),
      ),
    );
  }
  return senders;
}
