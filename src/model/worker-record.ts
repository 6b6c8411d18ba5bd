export interface RequestInFlight {
  url: string;
  state: 'robots' | 'sitemap' | 'fetching';
  startedAt: number;
}

/** What a worker is doing, as of its last heartbeat. */
export interface Activity {
  phase: 'resuming' | 'crawling' | 'idle' | 'stopping';
  requests: RequestInFlight[];
  extracting: number;
  /** The visits that wait for a commit, and the visits that are in one. */
  buffered: number;
  committing: number;
  /** The recent rates, in pages and in bytes a second. */
  rate: number;
  bandwidth: number;
  expectedStopAt: number | null;
}

export const blankActivity = (phase: Activity['phase']): Activity => ({
  phase,
  requests: [],
  extracting: 0,
  buffered: 0,
  committing: 0,
  rate: 0,
  bandwidth: 0,
  expectedStopAt: null,
});

export interface WorkerIdentity {
  id: string;
  machine: string;
  pid: number;
}

export interface WorkerRecord extends WorkerIdentity {
  startedAt: number;
  seenAt: number;
  endedAt: number | null;
  /** `fetched` counts the worker's visits in this round. */
  round: number;
  fetched: number;
  activity: Activity;
}
