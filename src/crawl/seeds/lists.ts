import type { ChangeResult, ListFlaws, ListReading } from '../../app/store/store.js';
import { readMeta, writeMeta } from '../../catalog/meta.js';
import type { Sql } from '../../db/database.js';
import { urlKey } from '../../model/index.js';
import { addRoots, knownRoots } from '../frontier/admission.js';
import { storedSeeds } from './seeds.js';
import { markWithdrawn } from './withdrawal.js';

/*
 * Which seeds each list file named. A reading of a file has a number, and a root `list NUMBER KEY` for each seed. It
 * takes those over from the file's earlier readings as it goes, so what they still hold at its end has left the file.
 */

interface Lists {
  last: number;
  files: Record<string, ListFile>;
}

interface ListFile {
  readings: number[];
  /** The last reading that was taken as whole. */
  whole?: ListFlaws & { seeds: number };
}

const PAGE = 2000;
/** So many lines may go at once from a list of any length. */
const FEW_LINES = 10;

const rootOf = (reading: number, key = ''): string => `list ${reading} ${key}`;
/** `!` follows the space, so these enclose the roots of one reading. */
const rangeOf = (reading: number): [string, string] => [rootOf(reading), `list ${reading}!`];
const IN_RANGE = 'root > ? AND root < ?';

const readLists = async (sql: Sql): Promise<Lists> =>
  (await readMeta<Lists>(sql, 'seedLists')) ?? { last: 0, files: {} };

async function forget(sql: Sql, readings: number[]): Promise<void> {
  for (const reading of readings) await sql.run(`DELETE FROM roots WHERE ${IN_RANGE}`, ...rangeOf(reading));
}

async function countSeeds(sql: Sql, readings: number[]): Promise<number> {
  let count = 0;
  for (const reading of readings) {
    const [row] = await sql.all<{ n: number }>(
      `SELECT COUNT(*) AS n FROM roots WHERE ${IN_RANGE}`,
      ...rangeOf(reading),
    );
    count += row?.n ?? 0;
  }
  return count;
}

/** Withdraws those of the keys that neither the settings nor any of the readings name. */
async function withdrawUnnamed(sql: Sql, keys: string[], named: Set<string>, readings: number[]): Promise<void> {
  let unnamed = keys.filter((key) => !named.has(key));
  for (const reading of readings) {
    const listed = await knownRoots(
      sql,
      unnamed.map((key) => rootOf(reading, key)),
    );
    unnamed = unnamed.filter((key) => !listed.has(rootOf(reading, key)));
  }
  await markWithdrawn(sql, unnamed);
}

export async function openList(sql: Sql, name: string, replacesAll: boolean): Promise<ListReading> {
  const lists = await readLists(sql);
  const file = lists.files[name];
  const number = ++lists.last;
  lists.files[name] = { ...file, readings: [...(file?.readings ?? []), number] };
  await writeMeta(sql, 'seedLists', lists);
  return { name, number, replacing: replacesAll || file !== undefined };
}

export async function noteListed(sql: Sql, { name, number }: ListReading, urls: string[]): Promise<void> {
  const keys = urls.map(urlKey);
  await addRoots(
    sql,
    keys.map((key) => rootOf(number, key)),
  );
  for (const reading of (await readLists(sql)).files[name]?.readings ?? []) {
    if (reading < number)
      await sql.run(
        'DELETE FROM roots WHERE root IN ?',
        keys.map((key) => rootOf(reading, key)),
      );
  }
}

/** Why the missing lines may not have been taken out on purpose. */
function damage(flaws: ListFlaws, missing: number, whole: NonNullable<ListFile['whole']>): string | undefined {
  if (flaws.changedWhileRead) return 'it changed while it was read';
  if (flaws.endsMidLine && !whole.endsMidLine) return 'it ends in the middle of a line';
  if (flaws.skippedLines > whole.skippedLines) return 'it has more unusable lines than before';
  if (missing > Math.max(FEW_LINES, whole.seeds / 2)) return 'most of its lines went at once';
}

/** Withdraws the seeds that have left a file, unless the settings or another file name them. */
export async function closeList(
  sql: Sql,
  list: ListReading & ListFlaws,
  named: Set<string>,
): Promise<ChangeResult['kept']> {
  const { name, number, replacing: _, ...flaws } = list;
  const lists = await readLists(sql);
  const file = lists.files[name];
  // Another process has read it since, or has replaced all the seeds.
  if (!file?.readings.includes(number)) return void (await forget(sql, [number]));
  const earlier = file.readings.filter((reading) => reading < number);
  const [seeds, count] = [await countSeeds(sql, [number]), await countSeeds(sql, earlier)];
  const reason = count ? damage(flaws, count, file.whole ?? { ...flaws, seeds: seeds + count }) : undefined;
  if (reason) return { count, reason };

  lists.files[name] = { readings: file.readings.filter((reading) => reading >= number), whole: { ...flaws, seeds } };
  const current = Object.values(lists.files).flatMap(({ readings }) => readings);
  for (const reading of earlier) {
    const [start, end] = rangeOf(reading);
    for (let after: string | undefined = start; after !== undefined; ) {
      const rows: { root: string }[] = await sql.all(
        `SELECT root FROM roots WHERE ${IN_RANGE} ORDER BY root LIMIT ${PAGE}`,
        after,
        end,
      );
      await withdrawUnnamed(
        sql,
        rows.map(({ root }) => root.slice(start.length)),
        named,
        current,
      );
      after = rows[PAGE - 1]?.root;
    }
  }
  await forget(sql, earlier);
  await writeMeta(sql, 'seedLists', lists);
}

/** Withdraws every seed, wherever it came from, that neither the settings nor this list name. */
export async function withdrawOthers(
  sql: Sql,
  list: (ListReading & ListFlaws) | undefined,
  named: Set<string>,
): Promise<void> {
  const lists = await readLists(sql);
  // Workers that start with the same command read the same file at once, and the later reading holds its seeds.
  const own = list ? (lists.files[list.name]?.readings.filter((reading) => reading >= list.number) ?? []) : [];
  if (list && !own.includes(list.number)) return forget(sql, [list.number]);
  for await (const seeds of storedSeeds(sql, 'parentId IS NULL'))
    await withdrawUnnamed(
      sql,
      seeds.map(({ key }) => key),
      named,
      own,
    );
  const all = Object.values(lists.files).flatMap(({ readings }) => readings);
  const files: Lists['files'] = {};
  if (list?.name) {
    const { name, number, replacing: _, ...flaws } = list;
    files[name] = { readings: own, whole: { ...flaws, seeds: await countSeeds(sql, own) } };
  }
  await forget(sql, list?.name ? all.filter((reading) => !own.includes(reading)) : all);
  await writeMeta(sql, 'seedLists', { last: lists.last, files });
}
