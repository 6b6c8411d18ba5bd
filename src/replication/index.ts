/* Keeps a collection equal to another by following its change feed. Users know this as rebase. */

export { hasFeedKey } from './feed-key.js';
export { Follower } from './follower.js';
export { addReplicationRoutes } from './routes.js';
export { replicationStatus, replicationStatusFields } from './status.js';
export { replicationFeature } from './writer.js';
