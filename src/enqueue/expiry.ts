import type { Overview } from '../crawl/reports.js';
import type { Store } from '../crawl/store.js';
import type { Settings } from '../settings/index.js';
import { intakeWriter } from './intake.js';
import { groupsMayBeOverdue } from './pipeline/open-groups.js';

/**
 * Every commit aborts the groups that are overdue, but a stopped collection has no commits. So whoever reads their
 * counters or outcomes aborts them first. A reader that may not write is shown them as they stand.
 */
export async function overviewAfterExpiry({ reports, use }: Store, settings: Settings): Promise<Overview> {
  const overview = await reports.overview();
  if (!groupsMayBeOverdue(overview.state, settings, overview.now)) return overview;
  await use(intakeWriter)
    .expireGroups()
    .catch(() => {});
  return reports.overview();
}
