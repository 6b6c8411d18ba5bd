import type { StoreFeature } from '../catalog/index.js';
import { keyWriter } from './key/stored-key.js';
import { logWriter, SEARCHES } from './log/table.js';

export const searchBoxFeature: StoreFeature = { tables: [SEARCHES], writers: [keyWriter, logWriter] };
