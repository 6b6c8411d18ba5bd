import { z } from 'zod';
import { incidentView } from '../../catalog/incident-view.js';
import { countFields } from '../../catalog/status-fields.js';
import { type CrawlState, INCIDENT_CAUSES, type Incident } from '../../model/index.js';
import { incidentCounts } from './incident-table.js';

export const incidentSchema = z
  .object({
    host: z.string(),
    folder: z.string().describe('The URL with which all of its pages begin'),
    cause: z.enum(INCIDENT_CAUSES),
    since: z.string().describe('ISO 8601 UTC'),
    pages: z.int(),
    sampleUrl: z.string(),
    detail: z.string().describe('What the sample URL answered'),
    message: z.string().describe('All of this in sentences'),
    accept: z.string().describe('The command that accepts it'),
  })
  .meta({ id: 'Incident' });

export const incidentStatus = (state: CrawlState, largest: Incident[]) => ({
  'n-held-deletions': state.counts.held,
  'n-incidents': incidentCounts(state).incidents,
  incidents: largest.map(incidentView),
});

export const incidentStatusFields = () => ({
  ...countFields('n-held-deletions', 'n-incidents'),
  incidents: z.array(incidentSchema),
});
