import type { Collection } from '../app/index.js';
import { JobError, type SearchOptions, UsageError } from '../model/index.js';

/* What the tools answer. A model pays for every token, so each answer is a subset of the API's. */

const MAX_HOSTS_SHOWN = 5;

export async function searchAnswer(collection: Collection, query: string, options: SearchOptions) {
  const { total, hits, corrected, partial } = await collection.search(query, options);
  return {
    total,
    ...(corrected && { corrected }),
    ...(partial && { partial }),
    hits: hits.map(({ url, link, title, headings, snippet }) => ({ url, link, title, headings, snippet })),
  };
}

/** A URL that redirects, or is a copy, is answered with the page that is indexed in its place. */
export async function pageAnswer(collection: Collection, typed: string, offset: number, length: number) {
  const { target, explanation } = await collection.explain(typed);
  const document = (await collection.document(typed)) ?? (target ? await collection.document(target) : undefined);
  if (!document) throw new JobError('not-found', `This tool reads only indexed pages. ${explanation}`);
  const { url, title, fetchedAt, markdown } = document;
  const totalLength = markdown.length;
  if (offset > totalLength) throw new UsageError(`offset: the page ends at ${totalLength}.`, 'offset');
  const halvesCharacter = (markdown.codePointAt(offset + length - 1) ?? 0) > 0xffff;
  const end = offset + length - Number(halvesCharacter);
  return {
    url,
    title,
    fetchedAt,
    totalLength,
    nextOffset: end < totalLength ? end : null,
    markdown: markdown.slice(offset, end),
  };
}

export async function statusAnswer(collection: Collection, starting: boolean) {
  const status = await collection.status();
  const up = status['service-status'] === 'running';
  return {
    collection: collection.name,
    crawling: up ? !status.idle : starting,
    complete: status.complete ?? null,
    error: status.error ?? null,
    documents: status['n-documents'],
    pending: status['n-pending'],
    secondsLeft: status['time-left'],
    outcomes: status.outcomes,
    troubledHosts: status.queues
      .filter(({ health }) => health !== 'ok')
      .slice(0, MAX_HOSTS_SHOWN)
      .map(({ host, health, reason }) => ({ host, health, reason })),
  };
}
