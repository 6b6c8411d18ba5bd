import { continueRebuild, defineWriter, moveNextDocuments } from '../../catalog/index.js';

/** Finishes an upgrade, a batch of documents at a time. That changes no content, so a read-only collection allows it too. */
export const rebuildWriter = defineWriter('search-rebuild', ({ database }) => ({
  next: () =>
    database.write(async (db) => {
      await moveNextDocuments(db);
      return continueRebuild(db);
    }),
}));
