import type { Rejection } from './sink.js';

/** The sink refused a whole request over its size or its content, and did not say which change was at fault. */
export interface Refusal {
  refused: string;
}

export const TOO_LARGE: Refusal = { refused: 'The document is larger than the sink accepts in one request (HTTP 413)' };

/** Sends the changes in one request. If the sink refuses it, each half is retried until the bad changes are found. */
export async function bisect<T extends { id: string }>(
  changes: T[],
  attempt: (changes: T[]) => Promise<Rejection[] | Refusal>,
): Promise<Rejection[]> {
  if (changes.length === 0) return [];
  const result = await attempt(changes);
  if (Array.isArray(result)) return result;
  if (changes.length === 1) return changes.map(({ id }) => ({ id, reason: result.refused }));
  const middle = changes.length >> 1;
  const first = await bisect(changes.slice(0, middle), attempt);
  return first.concat(await bisect(changes.slice(middle), attempt));
}
