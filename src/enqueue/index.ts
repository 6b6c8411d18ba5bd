/* Watson Explorer's enqueue protocol: URLs, pushed content and deletions that applications send in. */

export { type EnqueueFlags, enqueueCommand } from './command.js';
export { type EnqueueRequest, enqueueOrThrow } from './library.js';
export type { EnqueuedNode, EnqueueResult } from './protocol/response.js';
export { addEnqueueRoutes } from './routes.js';
export { enqueueStatus, enqueueStatusFields, expireOverdueGroups } from './status.js';
export { enqueueFeature } from './store-feature.js';
