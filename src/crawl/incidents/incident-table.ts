import { stateSection } from '../../catalog/index.js';
import { type Db, defineTable } from '../../db/index.js';
import type { CrawlState, Incident } from '../../model/index.js';

declare module '../../db/index.js' {
  interface Tables {
    incidents: Incident;
  }
}

export const INCIDENTS = defineTable(
  'incidents',
  {
    host: 'text',
    cause: 'text',
    folder: 'text',
    since: 'integer',
    pages: 'integer',
    sampleUrl: 'text',
    detail: 'text',
  },
  { key: ['host', 'cause'], indexes: { incidents_largest: { on: ['pages'] } } },
);

const incidentState = stateSection(() => ({ counts: { incidents: 0, reviews: 0 } }));
/** The open incidents, and the hosts that await a review of their holds. */
export const incidentCounts = (state: CrawlState) => incidentState(state).counts;

const bySize = (db: Db) => db.selectFrom('incidents').selectAll().orderBy('pages', 'desc');
const MAX_SHOWN = 20;

export const largestIncidents = async (db: Db, state: CrawlState): Promise<Incident[]> =>
  incidentCounts(state).incidents ? bySize(db).limit(MAX_SHOWN).execute() : [];

export const incidentsOn = (db: Db, host: string): Promise<Incident[]> => bySize(db).where('host', '=', host).execute();

/** Makes these the incidents of a host. One that was open already keeps its beginning. */
export async function replaceIncidents(db: Db, state: CrawlState, host: string, incidents: Incident[]): Promise<void> {
  const counts = incidentCounts(state);
  const old = counts.incidents
    ? await db.deleteFrom('incidents').where('host', '=', host).returning(['cause', 'since']).execute()
    : [];
  const sinceOf = ({ cause, since }: Incident): number =>
    Math.min(since, old.find((one) => one.cause === cause)?.since ?? since);
  await db.put(
    INCIDENTS,
    incidents.map((incident) => ({ ...incident, since: sinceOf(incident) })),
  );
  counts.incidents += incidents.length - old.length;
}
