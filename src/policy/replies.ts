import { NETWORK_FAILURES, type Outcome, type Verdict } from '../model/index.js';

export const isRedirect = (status: number): boolean => [300, 301, 302, 303, 307, 308].includes(status);

/** The host asks for a rest. */
export const asksForPause = (status: number | null): boolean => status === 429 || status === 503;

/** The outcome of a status that is no success, redirect or 304. */
export function failureOf(status: number): Outcome {
  if (status === 404 || status === 410) return 'not-found';
  if (status === 401 || status === 403 || status === 451) return 'forbidden';
  return status >= 500 ? 'server-error' : 'http-error';
}

/**
 * A status of success that does not carry the resource. 202 is what several bot challenges answer, and a 206 that was
 * not asked for holds only a part.
 */
export function hollowSuccess(status: number, headers: Record<string, string | undefined>): Verdict | undefined {
  const challenge = headers['cf-mitigated'] === 'challenge' || headers['x-amzn-waf-action'] !== undefined;
  if (challenge) return { outcome: 'wall', detail: `HTTP ${status} with a bot challenge` };
  if (status === 200 || status === 203 || status >= 300) return;
  if (status === 204 || status === 205) return { outcome: 'empty', detail: `HTTP ${status}, which has no body` };
  if (status === 202) return { outcome: 'wall', detail: 'HTTP 202, which is not the page and often a bot challenge' };
  if (status !== 206) return { outcome: 'http-error', detail: `HTTP ${status}` };
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/.exec(headers['content-range'] ?? '') ?? [];
  if (Number(last) + 1 !== Number(size))
    return { outcome: 'incomplete-reply', detail: 'HTTP 206 with only a part, though no range was asked for' };
}

/** Only these count against a host. */
export const isHostFault = (outcome: string): boolean =>
  outcome === 'server-error' || (NETWORK_FAILURES as readonly string[]).includes(outcome);

/** A failure that another try may not meet. */
export const isTransient = (outcome: string, status: number | null): boolean =>
  isHostFault(outcome) || status === 429 || status === 408;

const GONE: readonly Outcome[] = [
  'not-found',
  'soft-404',
  'noindex',
  'repetitive',
  'robots',
  'redirect',
  'duplicate',
  'canonical',
  'not-processed',
  'out-of-scope',
  'excluded',
  'excluded-host',
  'too-many-hops',
  'trap',
];

/** A document is deleted only on evidence about its own URL. No other outcome is such evidence. */
export const deletesDocument = (outcome: Outcome): boolean => GONE.includes(outcome);

export const retryDelay = (failedTries: number): number => 1000 * 2 ** (failedTries - 1);

/** Milliseconds that a Retry-After header asks for. A date is read against the server's own Date, if it sent one. */
export function retryAfter(headers: Record<string, string | undefined>, now: number): number | null {
  const value = headers['retry-after']?.trim() ?? '';
  const sentAt = Date.parse(headers.date ?? '');
  const wait = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - (Number.isNaN(sentAt) ? now : sentAt);
  return Number.isNaN(wait) ? null : Math.max(0, wait);
}
