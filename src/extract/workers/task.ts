import type { ConversionFailure, PackedContent } from '../../model/index.js';
import type { ExtractResult, Source } from '../extraction.js';
import type { Format } from '../formats.js';
import type { NumberedLinks } from './link-table.js';

export type TaskResult = ExtractResult<PackedContent>;

export interface Task extends Source {
  format: Format;
  mediaType: string;
}

/** What a runner says. It takes its tasks one at a time, in order, so a report needs no id. */
export type Report =
  /** Loading code is not the task's doing: its limits count from `loaded`. A runner starts out loading. */
  | { kind: 'loading' }
  | { kind: 'loaded' }
  | { kind: 'done'; result: TaskResult }
  | { kind: 'out-of-memory' }
  | { kind: 'crashed'; message: string };

/** A thread sends a result's links apart from it. */
export type ThreadReport = Report & { links?: NumberedLinks };

/** A thread or process that converts. It reports nothing once it has been stopped. */
export interface Runner {
  send(task: Task): void;
  /** Whether it keeps this process alive. */
  keepAlive(alive: boolean): void;
  stop(): void;
}

export const failed = (task: Task, outcome: ConversionFailure, detail: string, ms: number): TaskResult => ({
  failure: { outcome, detail },
  conversion: { converter: task.format, ms, bytesIn: task.bytes.length, bytesOut: 0 },
});
