/* The records and small tools that every folder shares. Only `wasm.ts` reads a file. */

export { abortWatchers } from './abort-watchers.js';
export { anyUrl, checkCount, checkSearchMode, checkString, parseCursor, seedUrl } from './arguments.js';
export { batchesOf, firstBatch, mapBatches, upTo } from './batches.js';
export { type DocumentBody, packBody, unpackBody, withBody } from './body/document-body.js';
export { charsetLabel, charsetOf } from './charset.js';
export { childEnvironment } from './child-environment.js';
export { clock, MAX_TIMER_MS, WakeTimer } from './clock.js';
export { compress, decompress } from './compression.js';
export * from './crawl-state.js';
export * from './document.js';
export * from './edge-blocks.js';
export { errorCode, JobError, type JobErrorCode, messageOf, SiteTrouble, UsageError } from './errors.js';
export type { CrawlEvent } from './events.js';
export type { Cookies, Exchange, FailedFetch, FetchRequest, FileLimit, Reply, Send } from './exchange.js';
export * from './fingerprint/fingerprint.js';
export { hashRouteOf, withoutAnchor, withoutFragment } from './hash-route.js';
export type { HostCondition, HostRecord } from './host-record.js';
export * from './incident.js';
export { KeyedMutex } from './keyed-mutex.js';
export * from './link-list.js';
export * from './outcome.js';
export { builtFile, VERSION } from './package.js';
export {
  asBuffer,
  buffersOf,
  type PackedContent,
  type SectionedContent,
  textOf,
  type Utf8Text,
  unpack,
} from './packed-content.js';
export * from './parse-time.js';
export * from './passage.js';
export {
  CONTINUATION_LEVEL,
  decodeSections,
  ENTRY_LEVEL,
  encodeSections,
  MAX_HEADING_LENGTH,
  MAX_SECTIONS,
  parentsOf,
  type Section,
  sectionsAfterEdit,
  sectionsFromMarkdown,
  shortHeading,
} from './sections.js';
export { Semaphore } from './semaphore.js';
export { shellWord } from './shell-word.js';
export type { ProductFields, TypedFields } from './typed-fields.js';
export { typedFieldsShape } from './typed-fields-schema.js';
export { parseTypedUrl } from './typed-url.js';
export { counted, DAY, formatDuration, parseDuration, parseSize } from './units.js';
export * from './url-key.js';
export { Flag, LANE_NAMES, Lane, type UrlRecord, type VisitRecord } from './url-record.js';
export * from './visit.js';
export { importsOf, instantiate } from './wasm.js';
export * from './worker-record.js';
