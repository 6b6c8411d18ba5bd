import { z } from 'zod';
import { DAY } from '../../model/index.js';
import { count, duration, flag, limit, optionalDuration, optionalText, setting, webhook } from './builders.js';

export const freshnessSettings = {
  refetchInterval: setting(
    duration(1).prefault('1d'),
    'How long a crawler that stays up waits before it fetches a page again.',
    'rejudge',
  ),
  adaptiveRefetch: setting(flag(true), "Adapt each page's interval to how often it changes.", 'rejudge'),
  refetchMin: setting(
    optionalDuration(),
    'The shortest adapted interval. By default an eighth of refetchInterval.',
    'rejudge',
  ),
  refetchMax: setting(
    optionalDuration(),
    'The longest adapted interval. By default eight times refetchInterval. If set, it also limits how long a ' +
      'sitemap can spare a page its request.',
    'rejudge',
  ),
  seedRefetchInterval: setting(optionalDuration(), 'A fixed interval for the seeds, in place of their own.', 'rejudge'),
  repeat: setting(optionalDuration(), 'Start a new round this long after the last one ended.'),
  maxRounds: setting(limit(), 'Repeat no further than this round.'),
  onlyProcessIfNew: setting(flag(false), 'Never process a page again once it has a document.', 'reread'),
  keepRounds: setting(count().default(10), 'Rounds that the URL report keeps.'),
  keepGone: setting(
    duration(1)
      .refine((ms) => ms >= DAY, 'expected at least 1d')
      .nullable()
      .prefault('90d'),
    'How long deletions stay in the change feed, and URLs stay on record once they have no document and no links to them. null keeps them for ever.',
  ),
  roundWebhook: setting(webhook(), 'Told when a round ends.', 'secret'),
  roundWebhookFormat: setting(
    z.enum(['seine', 'diffbot']).default('seine'),
    "What roundWebhook is sent: the round's statistics, or the job as Diffbot describes one.",
  ),
  webhookSecret: setting(optionalText(), 'Signs the round and session webhooks. Write it as ${ENV_NAME}.', 'secret'),
};
