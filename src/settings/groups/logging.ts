import { duration, flag, setting } from './builders.js';

export const loggingSettings = {
  traceLong: setting(flag(false), 'Write the trace in words, not three-letter codes.'),
  traceSuccess: setting(flag(true), 'Trace successful fetches.'),
  traceNotFound: setting(flag(true), 'Trace pages that were not found.'),
  statsInterval: setting(duration(1).prefault('1m'), 'How often the trace has a line of statistics.'),
};
