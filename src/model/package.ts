import { createRequire } from 'node:module';

/* This file is two folders below the package's root, both in src/ and in dist/. */

export const VERSION: string = createRequire(import.meta.url)('../../package.json').version;

/** Locates a file in dist/. Threads and the browser need built files even when tests run this module from source. */
export const builtFile = (path: string): URL => new URL(`../../dist/${path}`, import.meta.url);
