import type { Collection } from '../app/index.js';
import { counted } from '../model/index.js';

const INTERVAL = 2000;

/** Reports on stderr how far an upgrade has come, unless it is over at once. Returns a function that stops the reports. */
export function showUpgrade(collection: Collection): () => void {
  const { store } = collection;
  if (!store.upgrading) return () => {};
  const report = async (): Promise<void> => {
    const { documents } = (await collection.state()).counts;
    if (store.upgrading)
      console.error(
        `Upgrading the collection: ${store.indexed.toLocaleString('en')} of ${counted(documents, 'document')} indexed. It is safe to stop.`,
      );
  };
  // If the state cannot be read, the command itself fails and says why.
  const timer = setInterval(() => report().catch(() => {}), INTERVAL).unref();
  return () => clearInterval(timer);
}
