export type { EnqueueRequest, EnqueueResult } from './library.js';
export type { EnqueuedNode } from './protocol/response.js';
