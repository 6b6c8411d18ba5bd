import type { Outcomes, Status } from '../api/types.js';
import { GROUP_NAMES, GROUPS, groupCount } from '../crawl-state.js';
import { count } from '../format.js';

/** Shows the share of each outcome group. Refused URLs are left out, because links to other sites would swamp the rest. */
export function ShareBar({ status, outcomes }: { status: Status; outcomes: Outcomes }) {
  const shares = GROUP_NAMES.filter((group) => group !== 'refused')
    .map((group) => ({ ...GROUPS[group], n: groupCount(status, outcomes, group) }))
    .filter(({ n }) => n > 0);
  return (
    <div
      class="share-bar"
      role="img"
      aria-label={shares.map(({ label, n }) => `${label} ${count(n)}`).join(', ') || 'No URLs'}
    >
      {shares.map(({ label, tone, n }) => (
        <span key={label} data-tone={tone} style={{ flexGrow: n }} />
      ))}
    </div>
  );
}
