/* URL records, documents and the change feed, with the transaction that writes them and the reports that read them. */

export { blankUrl, CommitBatch } from './commit-batch.js';
export * from './conditions.js';
export { type Configuration, readConfiguration, rulesCache, writeConfiguration } from './configuration.js';
export { contentOf, deleteAllDocuments, sectionedContentOf } from './document-writes.js';
export { createDocuments, type Documents, type FeedRow, selectFeed, withinSize, withUrls } from './documents.js';
export { defineWriter, type StoreFeature, type Writer } from './feature.js';
export { incidentView } from './incident-view.js';
export { createPassageReader, notYetRead, type PassageReader, splitCursor } from './passages/feed.js';
export { catalogReports, recordedFacts, type UrlFacts } from './reports.js';
export { catalogSchema } from './schema.js';
export { parsePeriod, parseState, readState, stateSection } from './state.js';
export { countFields, fieldsOf, flagFields, statusFlag, timeField, toSeconds } from './status-fields.js';
export type { DocumentRow } from './tables.js';
export { bump, tally } from './tally.js';
export { refuseIfReadOnly, type Transact, transactor } from './transaction.js';
export * from './url-filter.js';
export { filterUrls, pageAfter, selectUrls } from './url-query.js';
export { urlCsv } from './urls/csv.js';
export { type Explanation, explain, robotsRefusal } from './urls/explain.js';
export { documentUri, latestReport, urlReport } from './urls/report.js';
export { reasonOf, type UrlView, urlView } from './urls/view.js';
