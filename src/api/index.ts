/* The HTTP server. */

export { startServer } from './server.js';
