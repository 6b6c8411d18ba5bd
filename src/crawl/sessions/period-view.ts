import { incidentView } from '../../catalog/index.js';
import type { Period } from '../../model/index.js';

/** A session or round as webhooks, the command and the API give it. */
export const periodView = ({ startedAt, endedAt, incidents, ...counts }: Period) => ({
  ...counts,
  incidents: incidents.map(incidentView),
  startedAt: new Date(startedAt).toISOString(),
  endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
});
