import { z } from 'zod';
import { countFields } from '../../catalog/index.js';
import { INCIDENT_CAUSES } from '../../model/index.js';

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

export const incidentStatusFields = () => ({
  ...countFields('n-held-deletions', 'n-incidents'),
  incidents: z.array(incidentSchema),
});
