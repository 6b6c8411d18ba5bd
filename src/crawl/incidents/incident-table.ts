import type { Sql, Table } from '../../db/database.js';
import type { CrawlState, Incident } from '../../model/index.js';

const INCIDENTS: Table = {
  name: 'incidents',
  columns: ['host', 'cause', 'folder', 'since', 'pages', 'sampleUrl', 'detail'],
};
const MAX_SHOWN = 20;

export const largestIncidents = async (sql: Sql, { counts }: CrawlState): Promise<Incident[]> =>
  counts.incidents ? sql.all(`SELECT * FROM incidents ORDER BY pages DESC LIMIT ${MAX_SHOWN}`) : [];

export const incidentsOn = (sql: Sql, host: string): Promise<Incident[]> =>
  sql.all('SELECT * FROM incidents WHERE host = ? ORDER BY pages DESC', host);

/** Makes these the incidents of a host. One that was open already keeps its beginning. */
export async function replaceIncidents(
  sql: Sql,
  { counts }: CrawlState,
  host: string,
  incidents: Incident[],
): Promise<void> {
  const old = counts.incidents
    ? await sql.all<Pick<Incident, 'cause' | 'since'>>(
        'DELETE FROM incidents WHERE host = ? RETURNING cause, since',
        host,
      )
    : [];
  const sinceOf = ({ cause, since }: Incident): number =>
    Math.min(since, old.find((one) => one.cause === cause)?.since ?? since);
  await sql.put(
    INCIDENTS,
    incidents.map((incident) => ({ ...incident, since: sinceOf(incident) })),
  );
  counts.incidents += incidents.length - old.length;
}
