import { type Fingerprint, type HoldCause, isSiteRoot, isWall, pathStart } from '../model/index.js';
import { SHORT, sameAnswer, textChange } from './answers.js';

/* Decides, from all the held answers of one host, which of them belong to an incident. */

export interface HeldPage {
  key: string;
  cause: HoldCause;
  hasDocument: boolean;
  /** Names the wall that it has met, such as the page that it redirects to. Pages with one wall are judged together. */
  wall?: string;
}

/** The folders that a page lies under, from the deepest to `/`. A script with a query counts as a folder. */
export function foldersOf(key: string): string[] {
  const query = key.indexOf('?');
  const path = key.slice(pathStart(key), query < 0 ? undefined : query);
  const folders = query < 0 ? [] : [`${path}?`];
  for (let end = path.lastIndexOf('/', path.length - 2); end > 0; end = path.lastIndexOf('/', end - 1))
    folders.push(path.slice(0, end + 1));
  return [...folders, '/'];
}

/** With these causes the site still serves real pages, so they are no sign of trouble. */
export const showsRealPage = (cause: HoldCause): boolean =>
  cause === 'rewrite' || cause === 'move' || cause === 'new-page';

/** The fewest documents of a folder that make an incident, if they are most of it. Small folders are often removed. */
const minInFolder = (cause: HoldCause): number =>
  isWall(cause) || cause === 'collapse' || cause === 'denied' ? 3 : cause === 'soft-404' ? 5 : 8;
export const MIN_IN_FOLDER = 3;
/** No rule below looks at a share of less than one in this many, so documents need not be counted further. */
export const MAX_DOCUMENTS_PER_HELD_PAGE = 100;

/** Whether `count` pages with one cause are many, among the `documents` of a folder or of a whole host. */
export function isIncidentSize(cause: HoldCause, count: number, documents: number, wholeHost: boolean): boolean {
  if (count > documents / 2 && count >= (wholeHost ? 2 : minInFolder(cause))) return true;
  if (isWall(cause)) return count >= 3 && count >= documents / MAX_DOCUMENTS_PER_HELD_PAGE;
  return (wholeHost && count >= 12 && count >= documents / 4) || (count >= 200 && count >= documents / 20);
}

export function groupBy<Item, Key>(items: Item[], keysOf: (item: Item) => Key[]): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items)
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  return groups;
}

export const byFolder = <Page extends HeldPage>(pages: Page[]): Map<string, Page[]> =>
  groupBy(pages, ({ key }) => foldersOf(key));

/** In a folder that is mostly in trouble, fewer healthy-looking pages than this may be part of that trouble. */
const MIN_HEALTHY_PAGES = 3;

/**
 * The pages that belong to an incident. Deep folders are judged first, and each folder only on what no folder below it
 * has claimed. So an incident in one folder does not hold up a few real removals in another.
 * `documentsIn` has the number of documents under the host, and under each folder with `MIN_IN_FOLDER` held pages.
 */
export function findIncidentPages<Page extends HeldPage>(pages: Page[], documentsIn: Map<string, number>): Set<Page> {
  const members = new Set<Page>();
  const folders = [...byFolder(pages)].sort(([a], [b]) => b.length - a.length);
  for (const [folder, all] of folders) {
    const total = documentsIn.get(folder);
    if (total === undefined) continue;
    const wholeHost = folder === '/';
    const open = all.filter((page) => !members.has(page));
    const claimed = all.filter((page) => page.hasDocument && members.has(page)).length;
    const documents = total - claimed;
    const troubled = open.filter(({ cause, hasDocument }) => hasDocument && !showsRealPage(cause));
    const healthy = open.filter(({ cause, hasDocument }) => hasDocument && showsRealPage(cause));
    const doubtful = healthy.length < MIN_HEALTHY_PAGES ? healthy : [];
    const causes = groupBy(troubled, ({ cause }) => [cause]);
    const many = [...causes].filter(([cause, same]) => isIncidentSize(cause, same.length, documents, wholeHost));

    const inTrouble = claimed + troubled.length;
    // A host with a single document is in trouble if that is its home page, or has met a wall.
    const isOnlyPage = wholeHost && total === 1 && troubled.some(({ key, cause }) => isSiteRoot(key) || isWall(cause));
    const enough = many.length > 0 || claimed > 0 || isOnlyPage || troubled.length >= (wholeHost ? 3 : 8);
    const isMostOfRest = troubled.length + doubtful.length > documents / 2;
    if (enough && isMostOfRest && inTrouble > total / 2) {
      // New pages there may be another site's, as when a wrong virtual host answers.
      const newPages = doubtful === healthy ? open.filter(({ hasDocument }) => !hasDocument) : [];
      for (const page of [...troubled, ...doubtful, ...newPages]) members.add(page);
    }
    for (const [, same] of many) for (const page of same) members.add(page);
  }
  const walls = new Set([...members].map(({ wall }) => wall));
  for (const page of pages) if (page.wall !== undefined && walls.has(page.wall)) members.add(page);
  return members;
}

export interface HeldAnswer {
  answer: Fingerprint;
  /** The text that the answer would replace, under its own URL or under one that now redirects to it. */
  replaces: Fingerprint | undefined;
}

/** Answers are compared only if they share one of their first sampled words, and then with this many groups at most. */
const MAX_COMPARED = 8;

/** Sorts answers into groups that could each be one page. */
export function groupAnswers<Item extends HeldAnswer>(items: Item[]): Item[][] {
  const groups: Item[][] = [];
  const byWord = new Map<number, Item[][]>();
  for (const item of items) {
    const words = [item.answer.wording, ...item.answer.sample.slice(0, 4)];
    const found = words
      .flatMap((word) => byWord.get(word) ?? [])
      .find(([first]) => first && sameAnswer(first.answer, item.answer));
    if (found) {
      found.push(item);
      continue;
    }
    const group = [item];
    groups.push(group);
    for (const word of words) byWord.set(word, [group, ...(byWord.get(word) ?? [])].slice(0, MAX_COMPARED));
  }
  return groups;
}

/**
 * Whether pages that used to differ have turned to the same answer. Product variants that are rewritten together also
 * resemble each other, but they did so before, and each still has words of its own.
 */
export function turnedToSameAnswer(group: HeldAnswer[]): boolean {
  const changed = group.flatMap(({ answer, replaces }) =>
    replaces && textChange(replaces, answer) !== 'edit' ? [{ answer, replaces }] : [],
  );
  const [first, ...others] = changed;
  if (!first || changed.length < (first.answer.words < SHORT ? 2 : 3)) return false;
  const converged = others.filter(
    ({ answer, replaces }) => answer.wording === first.answer.wording || !sameAnswer(replaces, first.replaces),
  );
  return converged.length >= others.length / 2;
}
