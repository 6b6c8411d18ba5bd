import { z } from 'zod';
import {
  anyUrl,
  OUTCOMES,
  type Outcome,
  type OutcomeGroup,
  parseDuration,
  parseSize,
  UsageError,
} from '../model/index.js';

const groups = new Set(Object.values(OUTCOMES).map(({ group }) => group));
const names = [...new Set([...Object.keys(OUTCOMES), ...groups])] as [Outcome | OutcomeGroup];

const whole = z.coerce
  .number('expected a whole number')
  .int('expected a whole number')
  .min(0)
  .max(Number.MAX_SAFE_INTEGER);
const flag = z.union([z.boolean(), z.stringbool()]);
const readBy = (read: (text: string) => number | undefined, expected: string) =>
  z.union([z.string(), z.number()]).transform((value, context) => {
    const number = read(String(value));
    if (number !== undefined && Number.isSafeInteger(number)) return number;
    context.addIssue(expected);
    return z.NEVER;
  });
const size = readBy(parseSize, 'expected a size such as 2048 or 1MB');
// Only ISO dates: 01/02/2026 has two readings.
const moment = readBy((text) => {
  if (/^\d{4}-\d\d-\d\d$/.test(text) || /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text)) return Date.parse(text);
  if (/^\d{4}-\d\d-\d\d[T ][\d:.]+$/.test(text)) return Date.parse(`${text.replace(' ', 'T')}Z`);
  const ago = /[a-z]/i.test(text) ? parseDuration(text) : undefined;
  return ago === undefined ? undefined : Math.round(Date.now() - ago);
}, 'expected a date such as 2026-01-31 or 2026-01-31T12:00Z, or an age such as 7d');

/** The URL browser's filters. The command's flags and the route's parameters both come from here. */
export const urlFilterSchema = z
  .strictObject({
    text: z.string().describe('The URL contains this, in any case'),
    url: z.string().describe('Exactly this URL'),
    host: z.string().describe('On this host'),
    outcome: z
      .enum(names, `expected one of ${names.join(', ')}`)
      .describe('With this outcome, or one of the groups skipped, refused and failed'),
    status: whole.describe('With this HTTP status'),
    contentType: z.string().describe('The content type contains this'),
    language: z.string().describe('In this language, such as en or pt-BR'),
    minSize: size.describe('At least this large'),
    maxSize: size.describe('At most this large'),
    minHops: whole.describe('At least this many hops from a seed'),
    maxHops: whole.describe('At most this many hops from a seed'),
    fetchedAfter: moment.describe('Last requested at or after this date, or within this age'),
    fetchedBefore: moment.describe('Last requested before this date or age'),
    changedAfter: moment.describe('Last changed at or after this date, or within this age'),
    changedBefore: moment.describe('Last changed before this date or age'),
    indexed: flag.describe('Has a document, whatever its last visit found'),
    queued: flag.describe('Waiting for a visit'),
    refused: flag.describe('Refused by a rule or by robots.txt'),
    held: flag.describe('Its document is kept as it was, against what the site now answers'),
    rejected: flag.describe('A sink refused its document'),
  })
  .partial();

export type UrlFilterInput = z.input<typeof urlFilterSchema>;
export type UrlFilter = z.output<typeof urlFilterSchema>;

export const URL_ACTIONS = ['fetch-first', 'mark-unfetched', 'delete', 'release'] as const;
export type UrlAction = (typeof URL_ACTIONS)[number];

export function parseFilter(input: unknown): UrlFilter {
  const result = urlFilterSchema.safeParse(input);
  if (result.success) return { ...result.data, ...(result.data.url && { url: anyUrl(result.data.url) }) };
  const [issue] = result.error.issues;
  const field = issue?.code === 'unrecognized_keys' ? issue.keys[0] : String(issue?.path[0] ?? 'filter');
  const mend =
    issue?.code === 'unrecognized_keys'
      ? `there is no such filter. Use ${Object.keys(urlFilterSchema.shape).join(', ')}`
      : issue?.message;
  throw new UsageError(`${field}: ${mend}.`, field);
}

/** An unset shell variable or a blank field must not turn a filter into one that matches everything. */
export const isBlankFilter = (filter: object): boolean => Object.values(filter).every((value) => value === '');
