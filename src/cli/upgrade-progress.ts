import type { Collection } from '../app/index.js';
import { counted } from '../model/index.js';

const INTERVAL = 2000;
/** The upgrade of a smaller collection is over at once. */
const MIN_DOCUMENTS = 1000;

/** Reports on stderr how far an upgrade has come. Returns a function that stops the reports. */
export function showUpgrade(collection: Collection): () => void {
  const { store } = collection;
  if (!store.upgrading) return () => {};
  const report = async (): Promise<void> => {
    const { documents } = (await collection.state()).counts;
    if (store.upgrading && documents >= MIN_DOCUMENTS)
      console.error(
        `Upgrading the collection: ${store.indexed.toLocaleString('en')} of ${counted(documents, 'document')} indexed. It is safe to stop.`,
      );
  };
  // If the state cannot be read, the command itself fails and says why.
  const tryToReport = (): void => void report().catch(() => {});
  tryToReport();
  const timer = setInterval(tryToReport, INTERVAL).unref();
  return () => clearInterval(timer);
}
