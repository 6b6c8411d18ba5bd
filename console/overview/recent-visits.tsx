import { listUrls } from '../api/routes.js';
import type { Outcomes, RecentVisit, Status } from '../api/types.js';
import { MAX_RECENT_VISITS } from '../api/use-live.js';
import { useRequest } from '../api/use-request.js';
import { Card } from '../components/card.js';
import { GROUPS } from '../crawl-state.js';
import { splitUrl } from '../format.js';
import { addressOf } from '../route.js';

interface Props {
  status: Status;
  visits: RecentVisit[];
  outcomes: Outcomes;
}

/** Lists visits as they happen. Until the first visit arrives, the first pages of the index are shown. */
export function RecentVisits({ status, visits, outcomes }: Props) {
  const { collection } = status;
  const wanted = visits.length ? 0 : Math.min(MAX_RECENT_VISITS, status.outcomes.indexed ?? 0);
  const { data: stored = [] } = useRequest(String(wanted), async (signal) => {
    const found = wanted ? await listUrls(collection, { outcome: 'indexed', limit: wanted }, signal) : { urls: [] };
    return found.urls.map(({ url }) => ({ url, outcome: 'indexed' }));
  });
  const rows = visits.length ? visits : stored;
  return (
    <Card title={wanted ? 'First pages' : 'Latest pages'}>
      {rows.length ? (
        <ul class="arrivals">
          {rows.map(({ url, outcome }) => {
            const known = outcomes[outcome];
            const { label, tone } = known ? GROUPS[known.group] : { label: 'Unchanged', tone: 'plain' };
            return (
              <li key={url}>
                <span class="dot" data-tone={tone} />
                <a class="clip" href={addressOf(collection, 'url', { url })} title={url}>
                  {splitUrl(url).rest}
                </a>
                <span class="muted" title={known?.label}>
                  {label}
                </span>
              </li>
            );
          })}
        </ul>
      ) : (
        <p class="nothing">Pages appear here as they arrive.</p>
      )}
    </Card>
  );
}
