import { JobError } from '../model/index.js';

/**
 * Entry n takes a collection from format n to n + 1. A released entry is never edited. They are written in SQLite's
 * types, which the PostgreSQL side translates; each database adds its own text index to the first.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE roots (root TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE robots (origin TEXT PRIMARY KEY, body TEXT NOT NULL, fetchedAt INTEGER NOT NULL, epoch INTEGER NOT NULL);

  CREATE TABLE urls (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, host TEXT NOT NULL, flags INTEGER NOT NULL, hops INTEGER NOT NULL,
    parentId INTEGER, discoveredAt INTEGER NOT NULL, round INTEGER NOT NULL, outcome TEXT NOT NULL,
    lane INTEGER, turn INTEGER NOT NULL DEFAULT 0, stamp INTEGER NOT NULL DEFAULT 0, chain INTEGER NOT NULL DEFAULT 0,
    dueAt INTEGER, visits INTEGER NOT NULL DEFAULT 0, visitedAt INTEGER, fetchedAt INTEGER, changedAt INTEGER,
    tries INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0, status INTEGER, contentType TEXT,
    language TEXT, bytes INTEGER, characters INTEGER, crawlDelay INTEGER, url TEXT NOT NULL, detail TEXT, etag TEXT,
    lastModified TEXT, lastmod INTEGER, sourceHash TEXT, contentHash TEXT, target TEXT,
    redirects INTEGER NOT NULL DEFAULT 0, documents INTEGER NOT NULL DEFAULT 0, heldAt INTEGER, vseKey TEXT,
    changeScore REAL NOT NULL DEFAULT 0, watched INTEGER NOT NULL DEFAULT 0
  );
  CREATE UNIQUE INDEX urls_key ON urls (key);
  CREATE INDEX urls_queue ON urls (host, lane, turn, id) WHERE lane IS NOT NULL;
  CREATE INDEX urls_due ON urls (dueAt) WHERE dueAt IS NOT NULL;
  CREATE INDEX urls_source ON urls (sourceHash) WHERE documents > 0;
  CREATE INDEX urls_target ON urls (target) WHERE target IS NOT NULL;
  CREATE INDEX urls_failed ON urls (host) WHERE failures > 0;
  CREATE INDEX urls_seeds ON urls (id) WHERE (flags & 1) > 0;
  CREATE INDEX urls_held ON urls (id) WHERE heldAt IS NOT NULL;
  CREATE INDEX urls_vse ON urls (vseKey) WHERE vseKey IS NOT NULL;
  CREATE INDEX urls_outcome ON urls (outcome, id) WHERE outcome NOT IN ('pending', 'indexed');

  CREATE TABLE visits (
    urlId INTEGER NOT NULL, slot INTEGER NOT NULL, at INTEGER NOT NULL, round INTEGER NOT NULL, outcome TEXT NOT NULL,
    status INTEGER, tries INTEGER NOT NULL, detail TEXT, changed INTEGER NOT NULL, PRIMARY KEY (urlId, slot)
  ) WITHOUT ROWID;
  CREATE TABLE history (
    round INTEGER NOT NULL, id INTEGER NOT NULL, flags INTEGER NOT NULL, hops INTEGER NOT NULL, outcome TEXT NOT NULL,
    detail TEXT, visitedAt INTEGER, tries INTEGER NOT NULL, status INTEGER, characters INTEGER, crawlDelay INTEGER,
    target TEXT, redirects INTEGER NOT NULL, documents INTEGER NOT NULL, PRIMARY KEY (round, id)
  ) WITHOUT ROWID;
  CREATE TABLE periods (kind TEXT NOT NULL, number INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, number));

  CREATE TABLE hosts (
    name TEXT PRIMARY KEY, pending INTEGER NOT NULL, forced INTEGER NOT NULL, enqueued INTEGER NOT NULL,
    pass INTEGER NOT NULL, revisit INTEGER NOT NULL, documents INTEGER NOT NULL, nextAt INTEGER NOT NULL, owner TEXT,
    token INTEGER NOT NULL, health TEXT NOT NULL, reason TEXT, setbacks INTEGER NOT NULL, waited INTEGER NOT NULL,
    abandoned INTEGER NOT NULL, gap INTEGER, deletions INTEGER NOT NULL, deletingSince INTEGER NOT NULL,
    session INTEGER NOT NULL, sessionUrls INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX hosts_free ON hosts (nextAt) WHERE pending > 0 AND owner IS NULL;
  CREATE INDEX hosts_owned ON hosts (owner) WHERE owner IS NOT NULL;
  CREATE INDEX hosts_busiest ON hosts (abandoned, pending) WHERE pending > 0;
  CREATE INDEX hosts_slowest ON hosts ((pending * gap)) WHERE pending > 0 AND gap IS NOT NULL;
  CREATE INDEX hosts_troubled ON hosts (name) WHERE health <> 'ok';
  CREATE TABLE workers (
    id TEXT PRIMARY KEY, machine TEXT NOT NULL, pid INTEGER NOT NULL, startedAt INTEGER NOT NULL,
    seenAt INTEGER NOT NULL, endedAt INTEGER, round INTEGER NOT NULL, fetched INTEGER NOT NULL, activity TEXT NOT NULL
  );

  CREATE TABLE documents (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL, urlId INTEGER NOT NULL, batch INTEGER, changedAt INTEGER NOT NULL,
    size INTEGER NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL, details TEXT NOT NULL, text TEXT NOT NULL,
    markdown TEXT NOT NULL
  );
  CREATE UNIQUE INDEX documents_id ON documents (id);
  CREATE TABLE tombstones (seq INTEGER PRIMARY KEY, id TEXT NOT NULL, url TEXT NOT NULL, batch INTEGER);
  CREATE UNIQUE INDEX tombstones_id ON tombstones (id);
  `,
  `
  CREATE TABLE items (
    id INTEGER PRIMARY KEY, operation INTEGER NOT NULL, stage TEXT NOT NULL, gate TEXT, sharedGate TEXT,
    groupId TEXT, finishedAt INTEGER, result TEXT, visit TEXT, body TEXT NOT NULL
  );
  CREATE INDEX items_operation ON items (operation);
  CREATE INDEX items_stage ON items (stage, operation);
  CREATE INDEX items_gate ON items (gate) WHERE gate IS NOT NULL;
  CREATE INDEX items_shared_gate ON items (sharedGate) WHERE sharedGate IS NOT NULL;
  CREATE INDEX items_group ON items (groupId) WHERE groupId IS NOT NULL;
  CREATE INDEX items_finished ON items (finishedAt) WHERE finishedAt IS NOT NULL;
  CREATE TABLE audit (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, originator TEXT, enqueueId TEXT, node TEXT NOT NULL,
    subject TEXT NOT NULL, state TEXT NOT NULL, siphoned TEXT, detail TEXT
  );
  CREATE TABLE checkpoints (name TEXT PRIMARY KEY, value TEXT NOT NULL);

  CREATE TABLE outlets (name TEXT PRIMARY KEY, position INTEGER NOT NULL, owner TEXT, error TEXT, deliveredAt INTEGER);
  CREATE TABLE rejections (
    outlet TEXT NOT NULL, id TEXT NOT NULL, url TEXT NOT NULL, reason TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (id, outlet)
  );
  CREATE TABLE hooks (id INTEGER PRIMARY KEY, outlet TEXT NOT NULL, body TEXT NOT NULL);

  CREATE TABLE staging (
    id TEXT PRIMARY KEY, seq INTEGER NOT NULL, batch INTEGER, docId TEXT NOT NULL, size INTEGER NOT NULL, body TEXT
  );
  CREATE INDEX staging_seq ON staging (seq);
  CREATE INDEX staging_url ON staging (docId);
  `,
  // A page that yielded to a canonical link is read in full again, since that link was believed without a comparison.
  `
  ALTER TABLE urls ADD COLUMN fingerprint TEXT;
  ALTER TABLE urls ADD COLUMN lookupKey INTEGER;
  ALTER TABLE urls ADD COLUMN hold TEXT;
  DROP INDEX urls_source;
  CREATE INDEX urls_lookup ON urls (lookupKey) WHERE lookupKey IS NOT NULL;
  CREATE INDEX urls_holds ON urls (host, id) WHERE hold IS NOT NULL;
  UPDATE urls SET etag = NULL, lastModified = NULL WHERE outcome = 'canonical' AND outcome NOT IN ('pending', 'indexed');
  ALTER TABLE hosts DROP COLUMN deletions;
  ALTER TABLE hosts DROP COLUMN deletingSince;

  CREATE TABLE reviews (host TEXT PRIMARY KEY, dueAt INTEGER, changed INTEGER NOT NULL, body TEXT NOT NULL);
  CREATE INDEX reviews_due ON reviews (dueAt) WHERE dueAt IS NOT NULL;
  CREATE INDEX reviews_changed ON reviews (host) WHERE changed > 0;
  CREATE TABLE incidents (
    host TEXT NOT NULL, cause TEXT NOT NULL, folder TEXT NOT NULL, since INTEGER NOT NULL, pages INTEGER NOT NULL,
    sampleUrl TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (host, cause)
  );
  CREATE INDEX incidents_largest ON incidents (pages);
  CREATE TABLE families (
    host TEXT NOT NULL, name TEXT NOT NULL, watch INTEGER NOT NULL, yields INTEGER NOT NULL, barren INTEGER NOT NULL,
    copies INTEGER NOT NULL, samples INTEGER NOT NULL, refused INTEGER NOT NULL, endless INTEGER NOT NULL,
    round INTEGER NOT NULL, resampled INTEGER NOT NULL, template TEXT NOT NULL, PRIMARY KEY (host, name)
  );
  CREATE INDEX families_watched ON families (host, watch) WHERE watch > 0;
  `,
];

export const FORMAT = MIGRATIONS.length;

export function refuseNewer(format: number, where: string): void {
  if (format <= FORMAT) return;
  throw new JobError(
    'newer-format',
    `${where} was written by a newer Seine (format ${format}; this one reads up to ${FORMAT}). ` +
      'It has not been touched. Upgrade Seine to open it.',
  );
}
