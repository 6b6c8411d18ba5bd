import { incidentView } from '../../catalog/index.js';
import type { CrawlState, Incident } from '../../model/index.js';
import { incidentCounts } from './incident-table.js';

export const incidentStatus = (state: CrawlState, largest: Incident[]) => ({
  'n-held-deletions': state.counts.held,
  'n-incidents': incidentCounts(state).incidents,
  incidents: largest.map(incidentView),
});
