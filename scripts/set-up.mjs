// Installs and builds, each only when it is missing or older than its inputs. Its output goes to stderr.
// With --package it is npm's `prepare`: it always builds, and adds the type declarations.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const newest = (folder) =>
  modified(folder) &&
  Math.max(...readdirSync(join(root, folder), { recursive: true }).map((file) => modified(join(folder, file))));

function run(announcement, command) {
  console.error(announcement);
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const packaging = process.argv[1] === import.meta.filename && process.argv[2] === '--package';
// Before `prepare`, npm has installed the tools itself, except under `npm pack` and `npm install --global`.
const installed = packaging
  ? modified('node_modules/typescript')
  : modified('node_modules/.package-lock.json') >= modified('package-lock.json');
if (!installed) {
  // For a global install from git, npm links its temporary clone over the folder that it is unpacking into.
  if (process.env.npm_config_global === 'true' && root.includes('git-clone')) {
    console.error('npm cannot install Seine globally from git. In a clone, run npm pack, and install that .tgz file.');
    process.exit(1);
  }
  // The npm that runs this passes its own flags on, in the environment.
  const here = '--prefix . --global=false --location=project --dry-run=false';
  run(
    'Installing dependencies...',
    `npm ci ${here} --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error`,
  );
}
if (
  packaging ||
  modified('dist/cli/main.js') <= Math.max(...['src', 'console', 'widget'].map(newest), modified('package-lock.json'))
) {
  run('Building...', 'node scripts/build.mjs');
}
if (packaging) run('Writing type declarations...', 'npm run --silent types');
