import { extractFiles, reconfigure } from '../app/index.js';
import { jsonLine } from '../files/index.js';
import { counted, JobError } from '../model/index.js';
import { givenSettings, type SettingsFlags } from './settings-flags.js';
import { plain, write } from './terminal.js';

/** A file that gives no document still gets its line, so that lines and files stay in step. */
export async function extract(files: string[], flags: SettingsFlags): Promise<void> {
  const [file, assigned] = await givenSettings(flags);
  const { settings } = await reconfigure(undefined, { ...file, ...assigned }, 'operator');
  let failed = 0;
  for await (const result of extractFiles(files, settings)) {
    if ('error' in result) {
      failed++;
      console.error(plain(`seine: ${result.file}: ${result.error}`));
    }
    await write(jsonLine('error' in result ? { url: result.url, error: result.error } : result.document));
  }
  if (failed === files.length) throw new JobError('failed', `No document could be made of ${counted(failed, 'file')}.`);
}
