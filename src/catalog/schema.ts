import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { addColumns, renameColumns, type Schema } from '../db/index.js';
import { type CrawlState, Flag, newCrawlState } from '../model/index.js';
import { ROUND_CHANGES } from './changes/tables.js';
import { UNCOMMON_OUTCOME } from './conditions.js';
import { setDocumentsAside } from './format-2-documents.js';
import { LINK_CHECKS, LINKS, SHARED_LINKS } from './links/tables.js';
import { PASSAGE_CHANGES } from './passages/history.js';
import { readState } from './state.js';
import { DOCUMENTS, HISTORY, HOSTS, TOMBSTONES, URLS, VISITS } from './tables.js';

export const catalogSchema: Schema = {
  tables: [
    URLS,
    HOSTS,
    VISITS,
    HISTORY,
    DOCUMENTS,
    TOMBSTONES,
    PASSAGE_CHANGES,
    LINKS,
    SHARED_LINKS,
    LINK_CHECKS,
    ROUND_CHANGES,
  ],
  create: (db) => db.writeMeta('state', newCrawlState(randomUUID(), Date.now())),
  migrations: {
    async 3(db) {
      await addColumns(db, URLS, 'fingerprint', 'lookupKey', 'hold', 'replyHash', 'sitemapId', 'unlinkedAt');
      await addColumns(db, HOSTS, 'lastmodScore');
      await addColumns(db, TOMBSTONES, 'firstSeq');
      await renameColumns(db, URLS, { turn: 'queueOrder', stamp: 'queueVersion' });
      await renameColumns(db, HOSTS, { token: 'leaseToken' });
      await db.schema.dropIndex('urls_source').execute();
      for (const column of ['deletions', 'deletingSince'])
        await db.schema.alterTable('hosts').dropColumn(column).execute();
      // Format 2 believed a canonical link without comparing the pages, so those pages are fetched in full again.
      const yielded = sql<boolean>`outcome = 'canonical' AND ${UNCOMMON_OUTCOME}`;
      await db.updateTable('urls').set({ etag: null, lastModified: null }).where(yielded).execute();
      // It kept no links, which a 304 would never bring.
      const validated = sql<boolean>`etag IS NOT NULL OR "lastModified" IS NOT NULL`;
      await db
        .updateTable('urls')
        .set('flags', sql`flags | ${sql.lit(Flag.linksUnknown)}`)
        .where(validated)
        .execute();

      await setDocumentsAside(db);
      const { epoch, last, ...state } = (await readState(db)) as CrawlState & {
        epoch: number;
        last: { token: number };
      };
      const { token, ...numbers } = last;
      await db.writeMeta('state', {
        ...state,
        settingsVersion: epoch,
        last: { ...numbers, document: last.change, leaseToken: token },
      });
    },
  },
};
