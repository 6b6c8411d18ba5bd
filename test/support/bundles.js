/*
 * The tests start over a thousand commands and threads, and Node 20 spends most of each start on finding and compiling
 * modules. So each entry point in dist/ is bundled and compiled once for each build, and the tests start those bundles.
 * With CI=true they start the files that are published instead.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const DIST = join(import.meta.dirname, '../../dist');
const FOLDER = process.env.CI === 'true' ? '' : 'test-bundles/';
/** The source names the entry point of each thread and child process in this way. */
const ENTRY_POINT = /(?<=builtFile\(['"])[^'"]+\.js(?=['"])/g;
/** These find files beside their own, or are large and seldom needed. */
const UNBUNDLED = /^(@photostructure\/sqlite|playwright-core|pg|unpdf|mammoth)(\/|$)/;

export const COMMAND = join(DIST, FOLDER, 'cli/main.js');

/** Makes a module of Seine start the bundles in place of the entry points that it names. */
export const withBundledEntryPoints = (code) => code.replace(ENTRY_POINT, `${FOLDER}$&`);

/** Only a script can use V8's code cache on Node 20, so the bundle may have no `import` and no `import.meta`. */
const asScript = {
  name: 'as-script',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, namespace }) => {
      if (namespace === 'required') return { path, external: true };
      return isBuiltin(path) || UNBUNDLED.test(path) ? { path, namespace: 'required' } : undefined;
    });
    build.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
    build.onLoad({ filter: /\.m?js$/ }, ({ path }) => ({
      contents: withBundledEntryPoints(readFileSync(path, 'utf8'))
        .replace(/^#!.*/, '')
        .replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path))),
    }));
  },
};

const LAUNCHER = `import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);
const { readFileSync } = require('node:fs');
const filename = import.meta.filename + '.bundle';
const cachedData = readFileSync(filename + '.cache');
await require('node:vm').runInThisContext(readFileSync(filename, 'utf8'), { filename, cachedData })(require);
`;

async function bundle(entryPoint) {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [join(DIST, entryPoint)],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'esm',
    legalComments: 'none',
    minifyWhitespace: true,
    lineLimit: 120,
    plugins: [asScript],
  });
  const code = `(async (require) => { 'use strict';\n${outputFiles[0].text}})`;
  const file = join(DIST, FOLDER, entryPoint);
  // V8 would otherwise leave each function to be compiled at its first call.
  setFlagsFromString('--no-lazy');
  const script = new Script(code, { filename: `${file}.bundle` });
  setFlagsFromString('--lazy');
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.bundle`, code);
  writeFileSync(`${file}.bundle.cache`, script.createCachedData());
  writeFileSync(file, LAUNCHER);
}

/** Vitest calls this before a run. A build empties dist/, so bundles that exist are up to date. */
export async function setup() {
  if (existsSync(COMMAND)) return;
  const entryPoints = readdirSync(DIST, { recursive: true })
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) => readFileSync(join(DIST, file), 'utf8').match(ENTRY_POINT) ?? []);
  for (const entryPoint of new Set([...entryPoints, 'cli/main.js'])) await bundle(entryPoint);
}
