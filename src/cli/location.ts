import { Collection } from '../app/index.js';
import { shellWord } from '../model/index.js';
import { showUpgrade } from './upgrade-progress.js';

export interface LocationFlags {
  data: string;
  collection: string;
  database?: string;
}

export async function withCollection<T>(
  flags: LocationFlags,
  work: (collection: Collection) => Promise<T>,
  create = false,
): Promise<T> {
  const { data, collection: name, database } = flags;
  const collection = await (create ? Collection.openOrCreate : Collection.open)({ data, collection: name, database });
  const stopShowing = showUpgrade(collection);
  try {
    return await work(collection);
  } finally {
    stopShowing();
    await collection.close();
  }
}

/** A command on this collection, as this user would have to type it. */
export function commandLine({ data, collection, database }: LocationFlags, words: string): string {
  const where = [
    !database && (data !== 'seine-data' || process.env.SEINE_DATABASE) ? ` --data ${shellWord(data)}` : '',
    collection === 'default' ? '' : ` --collection ${collection}`,
    database && database !== process.env.SEINE_DATABASE ? ' --database POSTGRES_URL' : '',
  ];
  return `${process.env.npm_lifecycle_event === 'start' ? 'npm start --' : 'seine'} ${words}${where.join('')}`;
}
