import { parseAssignments, type SettingsInput } from '../settings/index.js';
import { plain } from './terminal.js';

export interface SettingsFlags {
  config?: string;
  set?: string[];
}

/** The settings of `--config` and of `--set`, apart. */
export async function givenSettings({ config, set = [] }: SettingsFlags): Promise<[SettingsInput, SettingsInput]> {
  const file = config === undefined ? undefined : await (await import('../settings/index.js')).readSettingsFile(config);
  for (const warning of file?.warnings ?? []) console.error(`seine: ${plain(warning)}`);
  return [file?.settings ?? {}, parseAssignments(set)];
}
