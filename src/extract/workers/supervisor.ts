// A conversion process starts here. It converts on a worker thread, so that it stays free to watch memory and its
// parent.
import type { ExtractSettings } from '../extraction.js';
import type { Task } from './task.js';
import { startThread } from './thread-runner.js';

const WATCH_MS = 10;

/** An orderly exit would wait for the thread, which may be deep in one long call. */
const die = (): void => void process.kill(process.pid, 'SIGKILL');

process.on('disconnect', die);
// A service manager signals every process of the service, but the parent must decide what becomes of the current file.
process.on('SIGTERM', () => {});

process.once('message', (settings: ExtractSettings) => {
  // Starting up and loading converters raise the ceiling by what they take, so that the whole limit is left for the source.
  let ceiling = settings.convertMemoryMb * 2 ** 20;
  let beforeLoading: number | undefined = 0;
  let watch: NodeJS.Timeout | undefined;
  const thread = startThread(settings, (report) => {
    if (report.kind === 'loading') beforeLoading = process.memoryUsage.rss();
    if (report.kind === 'loaded') {
      ceiling += process.memoryUsage.rss() - (beforeLoading ?? 0);
      beforeLoading = undefined;
    }
    if (report.kind === 'done') clearInterval(watch);
    process.send?.(report, undefined, undefined, (error) => error && die());
  });
  process.on('message', (task: Task) => {
    watch = setInterval(() => {
      if (beforeLoading === undefined && process.memoryUsage.rss() > ceiling) die();
    }, WATCH_MS);
    thread.send(task);
  });
});
