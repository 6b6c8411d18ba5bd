import { sql } from 'kysely';
import type { Condition } from '../../catalog/index.js';
import type { Db } from '../../db/index.js';
import { urlKey } from '../../model/index.js';
import type { ChangeResult } from '../configure.js';
import { addRoots, knownRoots } from '../frontier/admission.js';
import { IS_OPERATORS_SEED, storedSeeds } from './seeds.js';
import { markWithdrawn } from './withdrawal.js';

/*
 * This file remembers which seeds each list file named. Each reading of a file has a number, and stores a root `list
 * NUMBER KEY` for each seed. It removes that seed from the file's earlier readings, so whatever those still hold at the
 * end has left the file.
 */

/** One pass over a seed list. */
export interface ListReading {
  /** The file's real path, or the empty string for a stream. */
  name: string;
  number: number;
  /** The reading may withdraw seeds when it ends, so its new seeds count as their replacements. */
  replacing: boolean;
}

/** The signs of damage that were found in reading a list to its end. */
export interface ListFlaws {
  skippedLines: number;
  endsMidLine: boolean;
  changedWhileRead: boolean;
}

interface Lists {
  last: number;
  files: Record<string, ListFile>;
}

interface ListFile {
  readings: number[];
  /** The last reading that was accepted as undamaged. */
  whole?: ListFlaws & { seeds: number };
}

const PAGE = 2000;
/** Up to this many lines may vanish at once from a list of any length without counting as damage. */
const FEW_LINES = 10;

const rootOf = (reading: number, key = ''): string => `list ${reading} ${key}`;
/** The roots of one reading. `!` is the character after the space, so it bounds them. */
const inReading = (reading: number, after = rootOf(reading)): Condition =>
  sql`root > ${after} AND root < ${`list ${reading}!`}`;

const readLists = async (db: Db): Promise<Lists> => (await db.readMeta<Lists>('seedLists')) ?? { last: 0, files: {} };

async function forget(db: Db, readings: number[]): Promise<void> {
  for (const reading of readings) await db.deleteFrom('roots').where(inReading(reading)).execute();
}

async function countSeeds(db: Db, readings: number[]): Promise<number> {
  let count = 0;
  for (const reading of readings)
    count += await db.count(db.selectFrom('roots').select('root').where(inReading(reading)));
  return count;
}

/** Withdraws those of the keys that neither the settings nor any of the readings name. */
async function withdrawUnnamed(db: Db, keys: string[], named: Set<string>, readings: number[]): Promise<void> {
  let unnamed = keys.filter((key) => !named.has(key));
  for (const reading of readings) {
    const listed = await knownRoots(
      db,
      unnamed.map((key) => rootOf(reading, key)),
    );
    unnamed = unnamed.filter((key) => !listed.has(rootOf(reading, key)));
  }
  await markWithdrawn(db, unnamed);
}

export async function openList(db: Db, name: string, replacesAll: boolean): Promise<ListReading> {
  const lists = await readLists(db);
  const file = lists.files[name];
  const number = ++lists.last;
  lists.files[name] = { ...file, readings: [...(file?.readings ?? []), number] };
  await db.writeMeta('seedLists', lists);
  return { name, number, replacing: replacesAll || file !== undefined };
}

export async function noteListed(db: Db, { name, number }: ListReading, urls: string[]): Promise<void> {
  const keys = urls.map(urlKey);
  await addRoots(
    db,
    keys.map((key) => rootOf(number, key)),
  );
  for (const reading of (await readLists(db)).files[name]?.readings ?? []) {
    const roots = keys.map((key) => rootOf(reading, key));
    if (reading < number) await db.deleteFrom('roots').where('root', 'in', roots).execute();
  }
}

/** Returns a reason to think that the missing lines were not removed on purpose. */
function damage(flaws: ListFlaws, missing: number, whole: NonNullable<ListFile['whole']>): string | undefined {
  if (flaws.changedWhileRead) return 'it changed while it was read';
  if (flaws.endsMidLine && !whole.endsMidLine) return 'it ends in the middle of a line';
  if (flaws.skippedLines > whole.skippedLines) return 'it has more unusable lines than before';
  if (missing > Math.max(FEW_LINES, whole.seeds / 2)) return 'most of its lines went at once';
}

/** Withdraws the seeds that have left a file, unless the settings or another file name them. */
export async function closeList(
  db: Db,
  list: ListReading & ListFlaws,
  named: Set<string>,
): Promise<ChangeResult['kept']> {
  const { name, number, replacing: _, ...flaws } = list;
  const lists = await readLists(db);
  const file = lists.files[name];
  // Another process has read the file since, or has replaced all the seeds.
  if (!file?.readings.includes(number)) return void (await forget(db, [number]));
  const earlier = file.readings.filter((reading) => reading < number);
  const [seeds, count] = [await countSeeds(db, [number]), await countSeeds(db, earlier)];
  const reason = count ? damage(flaws, count, file.whole ?? { ...flaws, seeds: seeds + count }) : undefined;
  if (reason) return { count, reason };

  lists.files[name] = { readings: file.readings.filter((reading) => reading >= number), whole: { ...flaws, seeds } };
  const current = Object.values(lists.files).flatMap(({ readings }) => readings);
  for (const reading of earlier) {
    const start = rootOf(reading);
    for (let after: string | undefined = start; after !== undefined; ) {
      const rows: { root: string }[] = await db
        .selectFrom('roots')
        .select('root')
        .where(inReading(reading, after))
        .orderBy('root')
        .limit(PAGE)
        .execute();
      await withdrawUnnamed(
        db,
        rows.map(({ root }) => root.slice(start.length)),
        named,
        current,
      );
      after = rows[PAGE - 1]?.root;
    }
  }
  await forget(db, earlier);
  await db.writeMeta('seedLists', lists);
}

/** Withdraws every seed, wherever it came from, that neither the settings nor this list name. */
export async function withdrawOthers(
  db: Db,
  list: (ListReading & ListFlaws) | undefined,
  named: Set<string>,
): Promise<void> {
  const lists = await readLists(db);
  // Workers that start with the same command read the same file at once, and the later reading holds its seeds.
  const own = list ? (lists.files[list.name]?.readings.filter((reading) => reading >= list.number) ?? []) : [];
  if (list && !own.includes(list.number)) return forget(db, [list.number]);
  for await (const seeds of storedSeeds(db, IS_OPERATORS_SEED))
    await withdrawUnnamed(
      db,
      seeds.map(({ key }) => key),
      named,
      own,
    );
  const all = Object.values(lists.files).flatMap(({ readings }) => readings);
  const files: Lists['files'] = {};
  if (list?.name) {
    const { name, number, replacing: _, ...flaws } = list;
    files[name] = { readings: own, whole: { ...flaws, seeds: await countSeeds(db, own) } };
  }
  await forget(db, list?.name ? all.filter((reading) => !own.includes(reading)) : all);
  await db.writeMeta('seedLists', { last: lists.last, files });
}
