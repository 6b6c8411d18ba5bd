import type { ConversionFailure, PackedContent } from '../../model/index.js';
import type { ExtractResult, Source } from '../extraction.js';
import type { Format } from '../formats.js';

export type TaskResult = ExtractResult<PackedContent>;

export interface Task extends Source {
  format: Format;
  mediaType: string;
}

/** A runner takes its tasks one at a time and in order, so its reports need no task id. */
export type Report =
  /** A runner starts out loading. A task's limits count from `loaded`, so that loading code does not count against it. */
  | { kind: 'loading' }
  | { kind: 'loaded' }
  | { kind: 'done'; result: TaskResult }
  | { kind: 'out-of-memory' }
  | { kind: 'crashed'; message: string };

/** A runner is a thread or process that converts. */
export interface Runner {
  send(task: Task): void;
  keepAlive(alive: boolean): void;
  stop(): void;
}

export const failed = (task: Task, outcome: ConversionFailure, detail: string, ms: number): TaskResult => ({
  failure: { outcome, detail },
  conversion: { converter: task.format, ms, bytesIn: task.bytes.length, bytesOut: 0 },
});
