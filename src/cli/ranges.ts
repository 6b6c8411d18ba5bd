import { UsageError } from '../model/index.js';
import { rangeProblem } from '../policy/index.js';

/** For `serve` and `mcp`, whose `--allow-private` is not a setting and so is not checked with the settings. */
export function checkRanges(ranges: string[] = []): void {
  for (const range of ranges) {
    const problem = rangeProblem(range);
    if (problem) throw new UsageError(`--allow-private: ${JSON.stringify(range)} cannot be used: ${problem}`);
  }
}
