export type Health = 'ok' | 'paused' | 'dead';

/** The part of a host's state that outlives a lease, so that the next owner carries on where the last one left off. */
export interface HostCondition {
  health: Health;
  reason: string | null;
  /** Pauses or failed probes in a row, and the time that they have cost. */
  setbacks: number;
  waited: number;
  /** This is 1 once a one-off crawl has stopped waiting for the host. */
  abandoned: number;
  /** The measured milliseconds from one request of the host to the next. */
  gap: number | null;
}

export interface HostRecord extends HostCondition {
  name: string;
  /** The number of the host's queued URLs. The next four columns divide it by lane. */
  pending: number;
  forced: number;
  enqueued: number;
  pass: number;
  revisit: number;
  documents: number;
  nextAt: number;
  owner: string | null;
  leaseToken: number;
  session: number;
  sessionUrls: number;
  /** How well the dates in its sitemaps have told which pages change. */
  lastmodScore: number;
}
