import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../test/support/scratch-files.js';
import { settingsSchema } from '../settings/schema.js';
import { Extractor } from './extractor.js';

/** Loaded into each thread and process, it records the environment there and all that is sent there. */
const recorder = (log) => `
  const { parentPort, MessagePort } = require('node:worker_threads');
  const note = (what) => require('node:fs').appendFileSync(${JSON.stringify(log)}, JSON.stringify(what) + '\\n');
  note({ env: { ...process.env } });
  const port = parentPort ?? process;
  const on = port.on;
  port.on = (name, listener) =>
    on.call(port, name, name === 'message' ? (message) => (note({ message }), listener(message)) : listener);`;

test('converters are given no secret, in their settings or their environment', async () => {
  const folder = scratchFolder();
  const [log, script] = [join(folder, 'log'), join(folder, 'recorder.cjs')];
  writeFileSync(script, recorder(log));
  vi.stubEnv('NODE_OPTIONS', `--require ${JSON.stringify(script)}`);
  vi.stubEnv('DOCS_TOKEN', 'hush-variable');
  onTestFinished(() => void vi.unstubAllEnvs());
  const secrets = { credentials: [{ host: 'a.example', token: 'hush-token' }], webhookSecret: 'hush-signature' };
  const extractor = new Extractor(settingsSchema.parse({ ...secrets, extractThreads: 1, convertMemoryMb: 256 }));
  onTestFinished(() => extractor.close());
  for (const contentType of ['text/html', 'text/markdown']) {
    const { extraction } = await extractor.extract({
      url: 'https://a.example/',
      contentType,
      bytes: Buffer.from('Words'),
    });
    expect(extraction.content.text).toBe('Words');
  }
  const recorded = readFileSync(log, 'utf8');
  expect(recorded).toContain('"PATH"');
  expect(recorded).toContain('"convertMemoryMb":256');
  expect(recorded.match(/hush-\w+/g)).toBeNull();
});
