// Upgrades a collection that an earlier release made, with a kill halfway, and checks that its change feed is the same.
// In a checkout of that release, `npm run bench -- --pages 200000 --keep DIR` makes one, and `copy` puts it on PostgreSQL.
// usage: node bench/upgrade.mjs OLD_CHECKOUT (--data DIR | --database URL)
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { measuredRun } from './measured-run.mjs';
import { word } from './test-web.mjs';

const [old, ...store] = process.argv.slice(2);
const search = ['search', '--json', word(0), ...store];

async function feedOf(checkout) {
  const command = [join(checkout, 'dist/cli/main.js'), 'changes', ...store];
  const child = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  const hash = createHash('sha256');
  let entries = 0;
  for await (const line of createInterface(child.stdout)) {
    hash.update(line);
    entries++;
  }
  return { entries, digest: hash.digest('hex') };
}

const before = await feedOf(old);
const began = performance.now();
const first = measuredRun(...search);
first.catch(() => {});
let reports = 0;
first.child.stderr.on('data', (text) => {
  const [, done, all] = /([\d,]+) of ([\d,]+)/.exec(text)?.map((number) => Number(number.replaceAll(',', ''))) ?? [];
  reports++;
  if (done > all / 2) first.child.kill('SIGKILL');
});
const [, signal] = await once(first.child, 'exit');
if (signal !== 'SIGKILL') throw new Error('The upgrade ended before it could be killed.');
const { stdout, peakMb } = await measuredRun(...search);
const seconds = (performance.now() - began) / 1000;

const after = await feedOf(join(import.meta.dirname, '..'));
if (after.digest !== before.digest) throw new Error(`The feed differs: ${JSON.stringify({ before, after })}`);
console.log(
  `${after.entries} documents are the same after ${seconds.toFixed(0)} s, with ${reports} reports before the kill and ${peakMb.toFixed(0)} MB at peak. ` +
    `The commonest word finds ${JSON.parse(stdout).total}.`,
);
