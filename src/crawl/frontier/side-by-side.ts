/* What a worker's sync may do beside the syncs of others. Whatever is not listed here makes it run alone. */

import type { Ceiling } from '../../catalog/index.js';
import type { Beside } from '../../db/index.js';
import { OUTCOMES } from '../../model/index.js';
import type { Rules } from '../../policy/index.js';
import { hasExactSessions } from '../sessions/periods.js';

const TABLES: Beside['tables'] = [
  // Of two commits that write the same row of these, the second is made again.
  ...(['urls', 'hosts', 'families', 'templates', 'robots', 'workers'] as const),
  // These change only together with their URL's record, or with its document.
  ...(['visits', 'history', 'links', 'link_checks', 'round_changes', 'template_pages'] as const),
  ...(['documents', 'tombstones', 'passage_changes'] as const),
  // Only a host's owner writes these.
  ...(['reviews', 'incidents'] as const),
  // These have rules of their own, where they are written.
  ...(['forwarded_links', 'shared_links', 'search_blocks', 'search_deletions'] as const),
];

/** The counters that `inputUrls` adds up. */
const INPUT_URLS = Object.entries(OUTCOMES).flatMap(([outcome, { group }]) =>
  group !== 'refused' || outcome === 'robots' ? `outcomes.${outcome}` : [],
);

function ceilings(rules: Rules): Ceiling[] {
  const { settings } = rules;
  const limits: [number | null, string[]][] = [
    [hasExactSessions(rules) ? settings.sessionUrls : null, ['session.urls']],
    [settings.maxPages, ['round.pages']],
    [settings.maxDocuments, ['round.processed']],
    [settings.maxInputUrls, INPUT_URLS],
  ];
  return limits.flatMap(([limit, counters]) => (limit === null ? [] : { limit, counters }));
}

export const besideOthers = (workerId: string) => ({ name: workerId, tables: TABLES, ceilings });
