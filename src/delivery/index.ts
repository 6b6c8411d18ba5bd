/* Sends the change feed to sinks, and events to hooks. Each has its own position, so a dead one delays only itself. */

export { runCommand } from './command.js';
export * from './cursors.js';
export { Deliveries, type Sender } from './deliveries.js';
export { entriesFor } from './entries.js';
export { withRefill } from './refill.js';
export { type ConsumerProgress, consumerProgress, deliveryReports } from './reports.js';
export { awaitedByConsumer, noteIdleConsumers } from './retention.js';
export { documentFeed, type FeedReader, hookSender, sinkSender } from './senders.js';
export { Endpoint, type HttpResponse, jsonOf, succeeded } from './sinks/endpoint.js';
export { openSink, sinkProblem } from './sinks/open-sink.js';
export { type Sink, type SinkChange, SinkUnavailable } from './sinks/sink.js';
export { postSigned, type WebhookEvent } from './sinks/webhook.js';
export { deliveryStatus, deliveryStatusFields } from './status.js';
export { type Hook, LOOP } from './tables.js';
export { SinkVerifier, type Verification } from './verify.js';
