import { z } from 'zod';
import { duration, setting } from './builders.js';

export const loggingSettings = {
  traceLong: setting(z.boolean().default(false), 'Write the trace in words, not three-letter codes.'),
  traceSuccess: setting(z.boolean().default(true), 'Trace successful fetches.'),
  traceNotFound: setting(z.boolean().default(true), 'Trace pages that were not found.'),
  statsInterval: setting(duration(1).prefault('1m'), 'How often the trace has a line of statistics.'),
};
