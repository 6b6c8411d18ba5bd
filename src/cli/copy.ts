import { copyCollection } from '../app/index.js';
import { counted, UsageError } from '../model/index.js';
import { commandLine, type LocationFlags } from './location.js';
import { write } from './terminal.js';

export async function copy(flags: LocationFlags): Promise<void> {
  const { data, collection, database } = flags;
  if (!database)
    throw new UsageError('Name the database to copy to with --database POSTGRES_URL, or SEINE_DATABASE.', 'database');
  const { urls, documents } = await copyCollection(data, collection, database);
  await write(
    `Copied ${counted(urls, 'URL')} and ${counted(documents, 'document')}. Carry on there with: ${commandLine(flags, 'crawl')}\n`,
  );
}
