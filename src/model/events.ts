import type { CrawlState } from './crawl-state.js';
import type { Outcome } from './outcome.js';
import type { Activity } from './worker-record.js';

export type CrawlEvent =
  /** A visit has committed, or a new URL was on an excluded host. `spent` means that the URL has no attempts left. */
  | {
      type: 'visit';
      url: string;
      outcome: Outcome | 'unchanged';
      status: number | null;
      detail: string | null;
      spent: boolean;
    }
  | { type: 'retry'; url: string; outcome: Outcome; status: number | null; detail: string | null }
  /** A host gets no requests for `ms`. `left` means that a one-off crawl will not wait for the host. */
  | {
      type: 'wait';
      host: string;
      url: string;
      cause: 'paused' | 'dead' | 'crawl-delay';
      reason: string;
      ms: number;
      left: boolean;
    }
  | { type: 'notice'; message: string }
  | { type: 'commit'; state: CrawlState; activity: Activity };
