export type { EnqueuedNode } from './protocol/response.js';
