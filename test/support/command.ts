import { spawn } from 'node:child_process';
import { parse } from 'csv-parse/sync';
import { onTestFinished } from 'vitest';
import { COMMAND } from './bundles.js';

export const SEINE = COMMAND;

/** Node reads extra certificates at every start, which takes longer than the rest of its start, and no test needs them. */
const UNSET = { npm_lifecycle_event: undefined, SEINE_DATABASE: undefined, NODE_EXTRA_CA_CERTS: undefined };

/** Starts the built command as a user would. It is killed when the test ends. */
export function startSeine(args, { env = {}, cwd = undefined, input = undefined } = {}) {
  const child = spawn(process.execPath, [SEINE, ...args.map(String)], {
    cwd,
    env: { ...process.env, ...UNSET, ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const done = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
  return { child, output, done };
}

export const runSeine = (args, options = {}) => startSeine(args, options).done;

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Commands on one collection. `place` is its flags, such as `['--data', folder]`. Each throws unless it exits 0. */
export function commandsOn(place) {
  async function text(...args) {
    const { code, stdout, stderr } = await runSeine([...args, ...place]);
    if (code !== 0) throw new Error(`seine ${args[0]} exited with ${code}: ${stderr}`);
    return stdout;
  }
  return {
    place,
    text,
    run: (...args) => runSeine([...args, ...place]),
    start: (...args) => startSeine([...args, ...place]),
    crawl: (...args) => text('crawl', '--delay', 0, ...args),
    documents: async () => jsonLines(await text('export')),
    changes: async (...args) => jsonLines(await text('changes', ...args)),
    urls: async (...args) => jsonLines(await text('urls', '--json', ...args)),
    report: async (...args) => parse(await text('report', ...args), { columns: true }),
    status: async () => JSON.parse(await text('status', '--json')),
    search: async (query) => JSON.parse(await text('search', '--json', query)),
    explain: async (url) => JSON.parse(await text('explain', url, '--json')),
  };
}
