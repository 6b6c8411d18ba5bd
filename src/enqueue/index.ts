export type { EnqueueRequest } from './library.js';
export type { EnqueuedNode, EnqueueResult } from './protocol/response.js';
