import { beforeEach } from 'vitest';
import { limiters } from '../../src/app/crawler.js';

// A host's wait outlasts its crawl for as long as the process runs, and the system gives out the same ports again. Without
// this, a test's new site could inherit the hour's delay of an earlier test's.
beforeEach(() => limiters.sweep(Number.POSITIVE_INFINITY));
