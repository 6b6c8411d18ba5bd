/* What a public search box needs of the server: search keys with their limits, the log of searches and the widget's file. */

export { withSearchKeys } from './access.js';
export { searchBoxFeature } from './feature.js';
export { changeKey, readKey, revokeKey, rotateKey } from './key/operations.js';
export { addSearchBoxRoutes } from './routes.js';
export { addWidgetFile } from './widget-file.js';
