import type { Logins } from '../../login/index.js';
import type { CrawlEvent } from '../../model/index.js';
import type { Rules } from '../../policy/index.js';
import type { OutputQueue } from '../worker/output-queue.js';
import type { RequestSlots } from '../worker/request-slots.js';
import type { SideRequests } from '../worker/side-requests.js';
import type { PageReader } from './page-reader.js';

/** What all the visits of one crawl share. */
export interface VisitContext {
  rules: Rules;
  settingsVersion: number;
  reader: PageReader;
  slots: RequestSlots;
  sideRequests: SideRequests;
  /** It is undefined if the crawl signs in nowhere. */
  logins: Logins | undefined;
  output: OutputQueue;
  /** The current round. What a site answered in an earlier one is asked for again. */
  round: number;
  /** Aborts when the crawl stops. */
  signal: AbortSignal;
  inScope(key: string): Promise<boolean>;
  /** Whether a request for this URL would carry credentials or cookies. */
  carriesIdentity(url: string): boolean;
  emit(event: CrawlEvent): void;
}
