import { UsageError } from '../model/index.js';
import { rangeProblem } from '../policy/index.js';

/** For `--allow-private` where it holds for the process, and so passes no check of settings. */
export function checkRanges(ranges: string[] = []): void {
  for (const range of ranges) {
    const problem = rangeProblem(range);
    if (problem) throw new UsageError(`--allow-private: ${JSON.stringify(range)} cannot be used: ${problem}`);
  }
}
