/* What every HTTP route needs: typed requests and replies, errors and the token. */

export { type Env, limitBody, readJson, readText } from './body.js';
export { problemOf, RequestError, STATUS_OF } from './errors.js';
export { abortOnClose, download } from './responses.js';
export { type App, COLLECTION, jsonContent, route, wholeNumber } from './route.js';
export { bearerOf, loadToken, tokenCheck } from './token.js';
