import { existsSync, readdirSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getMimeType } from 'hono/utils/mime';
import { builtFile } from '../model/index.js';
import type { App } from '../routing/index.js';

const FOLDER = fileURLToPath(builtFile('console/'));

/** A route for each file that is there at the start, so no request's path ever reaches the file system. */
export function addConsoleFiles(app: App): void {
  const names = existsSync(FOLDER) ? readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }) : [];
  for (const name of names.filter((one) => statSync(join(FOLDER, one)).isFile())) {
    app.get(name === 'index.html' ? '/' : `/${name.replaceAll(sep, '/')}`, async (c) =>
      c.body(await readFile(join(FOLDER, name)), 200, {
        'content-type': getMimeType(name) ?? 'application/octet-stream',
      }),
    );
  }
}
