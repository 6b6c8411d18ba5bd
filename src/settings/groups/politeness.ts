import { z } from 'zod';
import { count, duration, setting } from './builders.js';

export const politenessSettings = {
  delay: setting(duration().prefault(0.25), "The pause between a host's response and the next request to it."),
  perHost: setting(count(1, 1000).default(1), 'Requests at once to one host.'),
  perAddress: setting(count(1, 10_000).default(8), 'Requests at once to one IP address; perHost if that is larger.'),
  concurrency: setting(count(1, 10_000).default(64), 'Requests at once in all.'),
  bandwidth: setting(z.number().positive().nullable().default(null), 'A target for download speed, in kbit/s.'),
  throttlePeriod: setting(
    duration(1).nullable().prefault('1s'),
    'How often the speed is adjusted towards the bandwidth target. null turns the throttle off.',
  ),
  initialSlots: setting(count(1, 10_000).default(4), 'Requests at once before the throttle first adjusts.'),
  deadAfterFailures: setting(count().default(3), 'A host is dead once this many of its URLs fail in a row.'),
  deadFailureRate: setting(
    z.number().min(0).max(1).default(0.5),
    'A host is dead once more than this share of its requests fail.',
  ),
  deadMinRequests: setting(count().default(10), 'Requests to a host before its failure rate counts.'),
  hostWait: setting(duration().prefault('1m'), 'How long a one-off crawl waits for a dead or paused host.'),
};
