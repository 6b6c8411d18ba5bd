import type { Db } from '../../db/index.js';
import {
  CHILD_SITEMAP,
  Flag,
  keyHash,
  type Outcome,
  sitemapKey,
  type UrlRecord,
  UsageError,
} from '../../model/index.js';
import { selectUrls } from '../url-query.js';
import { reasonOf } from '../urls/view.js';
import { type Destination, Destinations, type LinkProblem, problemOf } from './destinations.js';
import { type KeyedLink, LinkReader, type LinksOfPage } from './scan.js';

/** One link of one page. The outcome, status and reason are those of the end of its redirects. */
export interface LinkView {
  cursor: string;
  page: string;
  /** It has the link's fragment. */
  url: string;
  text: string;
  /** It is `sitemap` for a sitemap's entry. */
  rel: string;
  problem: LinkProblem | null;
  outcome: Outcome | null;
  status: number | null;
  reason: string;
  redirectsTo: string | null;
}

/** `to` and `from` are keys. */
export interface LinkFilter {
  problem?: LinkProblem | undefined;
  to?: string | undefined;
  from?: string | undefined;
}

function reasonFor({ answer }: Destination, problem: LinkProblem | null): string {
  if (problem === 'missing-anchor') return 'The page has no such anchor';
  if (!answer) return 'Not followed';
  if (answer.outcome === 'out-of-scope') return answer.detail === null ? 'Works' : 'Outside the scope, and not checked';
  return reasonOf(answer);
}

function viewOf(page: UrlRecord, link: KeyedLink, index: number, destination: Destination): LinkView {
  const { url, fragment, text, rel } = link;
  const problem = problemOf(destination, fragment);
  return {
    cursor: `${page.id}.${index}`,
    page: page.url,
    url: fragment ? `${url}#${fragment}` : url,
    text,
    rel: page.flags & Flag.sitemap ? 'sitemap' : rel,
    problem,
    outcome: destination.answer?.outcome ?? null,
    status: destination.answer?.status ?? null,
    reason: reasonFor(destination, problem),
    redirectsTo: destination.redirectsTo,
  };
}

function parseLinkCursor(cursor = '0.0'): [page: number, index: number] {
  const [, page, index] = /^(\d{1,15})\.(\d{1,9})$/.exec(cursor) ?? [];
  if (!page) throw new UsageError('after is no cursor. Give the `next` of the last page.', 'after');
  return [Number(page), Number(index)];
}

async function* ofUrl(db: Db, reader: LinkReader, key: string): AsyncGenerator<LinksOfPage[]> {
  const records = await selectUrls(db)
    .where('key', 'in', [key, sitemapKey(key)])
    .execute();
  yield await reader.of(records.map(({ id }) => id));
}

/** The current links that match, by page in order of discovery. `checked` is the setting `checkLinks`. */
export async function* listLinks(
  db: Db,
  filter: LinkFilter,
  checked: boolean,
  after?: string,
): AsyncGenerator<LinkView[]> {
  const { problem, to, from } = filter;
  const [afterPage, afterIndex] = parseLinkCursor(after);
  const destinations = new Destinations(db, checked);
  const narrows = from === undefined && (problem === 'broken' || problem === 'redirected');
  const reader = new LinkReader(db, to ? new Set([keyHash(to)]) : narrows ? await destinations.suspects() : undefined);
  const isWanted = ({ key, fragment, rel }: KeyedLink): boolean =>
    rel !== CHILD_SITEMAP && (!to || key === to) && (problem !== 'missing-anchor' || fragment !== '');

  for await (const pages of from ? ofUrl(db, reader, from) : reader.scan(afterPage)) {
    const ids = pages.map(({ urlId }) => urlId);
    const records = new Map((await selectUrls(db).where('id', 'in', ids).execute()).map((one) => [one.id, one]));
    const ends = await destinations.of(pages.flatMap(({ links }) => links.filter(isWanted).map(({ key }) => key)));
    const views = pages.flatMap(({ urlId, links }) => {
      const page = records.get(urlId);
      // A sitemap is no page, so its entries are listed only for a URL that was asked about.
      if (!page || urlId < afterPage || page.key === to || (page.flags & Flag.sitemap && !to && !from)) return [];
      return links.flatMap((link, at) => {
        const end = isWanted(link) && (urlId > afterPage || at >= afterIndex) && ends.get(link.key);
        return end && (!problem || problemOf(end, link.fragment) === problem) ? viewOf(page, link, at + 1, end) : [];
      });
    });
    if (views.length) yield views;
  }
}

const MAX_TARGETS = 500;
const LINKS_SHOWN = 5;

/** Gathers links by their URL, since one link in a footer would otherwise bury all the others. */
export async function byTarget(batches: AsyncIterable<LinkView[]>) {
  const targets = new Map<string, { links: LinkView[]; pages: number; lastPage: string }>();
  let more = false;
  for await (const batch of batches)
    for (const link of batch) {
      if (!targets.has(link.url) && targets.size < MAX_TARGETS)
        targets.set(link.url, { links: [], pages: 0, lastPage: '' });
      const target = targets.get(link.url);
      more ||= !target;
      if (!target || target.lastPage === link.page) continue;
      target.lastPage = link.page;
      if (target.pages++ < LINKS_SHOWN) target.links.push(link);
    }
  const listed = [...targets].map(([url, { links, pages }]) => ({ url, pages, links }));
  return { targets: listed.sort((a, b) => b.pages - a.pages), more };
}
