import { readFile } from 'node:fs/promises';
import { compress } from 'hono/compress';
import { etag } from 'hono/etag';
import { builtFile } from '../model/index.js';
import type { App } from '../routing/index.js';

/** Every page of another site loads this file, so it may be cached, and read under any cross-origin policy. */
export function addWidgetFile(app: App): void {
  app.get('/widget.js', compress(), etag(), async (c) =>
    c.body(await readFile(new URL('widget.js', builtFile('widget/'))), 200, {
      'content-type': 'text/javascript; charset=utf-8',
      'cache-control': 'public, max-age=3600',
      vary: 'accept-encoding',
      'access-control-allow-origin': '*',
      'cross-origin-resource-policy': 'cross-origin',
    }),
  );
}
