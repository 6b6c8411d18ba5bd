// Writes console/api/openapi.d.ts from the server's OpenAPI document. `npm run lint` runs it before it checks the console.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import openApiTypes, { astToString } from 'openapi-typescript';
import { pino } from 'pino';

const TYPES = 'console/api/openapi.d.ts';
// It is two folders deep, like the source files, which find package.json relative to themselves.
const BUNDLE = 'node_modules/.cache/seine-api.mjs';

process.chdir(join(import.meta.dirname, '..'));
// The document comes from src/, because dist/ may be missing or out of date.
await build({
  stdin: {
    contents: `
      export { createApp } from './api/app.js';
      export { openApiDocument } from './api/openapi.js';
      export { CollectionRegistry } from './app/registry/collection-registry.js';`,
    resolveDir: 'src',
  },
  outfile: BUNDLE,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { createApp, openApiDocument, CollectionRegistry } = await import(pathToFileURL(BUNDLE).href);
const app = createApp({
  registry: new CollectionRegistry({}),
  token: 'unused',
  log: pino({ enabled: false }),
  stopping: new AbortController().signal,
});
const document = JSON.stringify(openApiDocument(app));

// A member of a request that has a default may be left out.
const types = astToString(await openApiTypes(document, { defaultNonNullable: false }));
const text = `// scripts/console-types.mjs writes this file.\n\n${types}`;
// A newer file in console/ would make the next start or test build again.
if (!existsSync(TYPES) || readFileSync(TYPES, 'utf8') !== text) writeFileSync(TYPES, text);
