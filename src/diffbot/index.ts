/* Diffbot's crawl and bulk API, on top of collections. */

export { jobWebhook } from './job.js';
export { addDiffbotRoutes } from './routes.js';
