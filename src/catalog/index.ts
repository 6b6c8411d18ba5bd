export type { Explanation } from './urls/explain.js';
