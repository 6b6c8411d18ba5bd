/* The crawl itself: the frontier, the worker, one visit, and what a commit makes of it. */

export type { ChangeResult, SettingsChange } from './configure.js';
export { type Control, controlWriter } from './control.js';
export { CREDENTIAL_HISTORY, writeCredentialHistory } from './credential-history.js';
export { crawlFeatures } from './features.js';
export { applyRules, recordFor } from './frontier/admission.js';
export { type Frontier, frontierWriter } from './frontier/frontier.js';
export { hostNameOf, isThisMachine, MACHINE } from './frontier/machine.js';
export type { SyncRequest } from './frontier/sync.js';
export { isAlive, liveWorkers, processExists, unendedWorkers } from './frontier/workers.js';
export { incidentCounts } from './incidents/incident-table.js';
export { incidentStatus } from './incidents/status.js';
export { incidentSchema, incidentStatusFields } from './incidents/status-schema.js';
export { loginWriter, storedRefusal } from './login-attempts.js';
export type {
  Caller,
  CollectionService,
  Collections,
  DirectPages,
  OpenCollection,
  PageResult,
  SettingsUpdate,
} from './open-collection.js';
export { prune } from './pruning/pass.js';
export { isPruningDue } from './pruning/state.js';
export { type CaptureRow, captureDigest, captureWriter, readCapture } from './record/captures.js';
export { forgetValidators, refusedByRule, schedule, settle } from './record/settle.js';
export { countConversions, VisitRecorder } from './record/visit-recorder.js';
export { createReports, type Overview } from './reports.js';
export { readSeedList, type SeedBatch } from './seeds/list-reader.js';
export type { ListFlaws } from './seeds/lists.js';
export { rootsOf, type Seed, storedSeeds } from './seeds/seeds.js';
export { periodView } from './sessions/period-view.js';
export type { Store } from './store.js';
export { type RunTransform, TransformGuard } from './transform/guard.js';
export { transformState, transformWriter } from './transform/transforms.js';
export { PageReader, type Transform } from './visit/page-reader.js';
export { Crawl, type CrawlEnd } from './worker/crawl.js';
export { databaseRetries, type WithRetries } from './worker/database-retries.js';
export { DirectVisits } from './worker/direct-visits.js';
export { HostLimiters } from './worker/host-limiter.js';
