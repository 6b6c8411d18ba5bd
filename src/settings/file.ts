import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { counted, UsageError } from '../model/index.js';
import { errorAt, type WrittenSetting, xmlSettings, yamlSettings } from './file-syntax.js';
import { nearestName } from './names.js';
import { NUTCH_OPTIONS } from './nutch-options.js';
import { type SettingsInput, settingsWith } from './schema.js';
import { isRecord } from './shape.js';
import { readTextFile } from './text-file.js';
import { readSetting, shapeOfSetting } from './written-setting.js';

const NUTCH_NAMES = [...NUTCH_OPTIONS.keys()];
const PATH_SETTINGS: string[] = [...settingsWith('path'), 'chromium'];

const isKnown = ({ name }: WrittenSetting): boolean => NUTCH_OPTIONS.has(name) || shapeOfSetting(name) !== undefined;
const isGroup = (name: string): boolean => name.includes('.') || NUTCH_NAMES.some((own) => own.startsWith(`${name}.`));

function ignoredWarning(path: string, ignored: WrittenSetting[]): string {
  const notes = ignored.map(({ name }) => {
    const nearest = nearestName(name, NUTCH_NAMES);
    // Many real Nutch names resemble the supported ones, so only a name of nearly the same length counts as a typo.
    return nearest && Math.abs(nearest.length - name.length) <= 1 ? `${name} (did you mean ${nearest}?)` : name;
  });
  notes.sort((a, b) => Number(b.endsWith('?)')) - Number(a.endsWith('?)')));
  const more = notes.length > 10 ? ` and ${notes.length - 10} more` : '';
  return `${path}: ignored ${counted(notes.length, 'property', 'properties')} that Seine does not have: ${notes.slice(0, 10).join(', ')}${more}.`;
}

function resolvePath(setting: string, value: unknown, file: string): unknown {
  if (typeof value !== 'string' || !PATH_SETTINGS.includes(setting)) return value;
  // A program's bare name is looked up on PATH.
  if (setting === 'chromium' && !/[/\\]/.test(value)) return value;
  return resolve(dirname(file), value.replace(/^~(?=\/)/, homedir));
}

export async function readSettingsFile(path: string): Promise<{ settings: SettingsInput; warnings: string[] }> {
  const text = await readTextFile(path, 'settings file');
  const isXml = text.trimStart().startsWith('<');
  const written = isXml ? await xmlSettings(text, path) : await yamlSettings(text, path, isGroup);
  const ignored = isXml ? written.filter((entry) => !isKnown(entry)) : [];

  const settings: Record<string, unknown> = {};
  const givenAs = new Map<string, string>();
  for (const { name, value: raw, line } of isXml ? written.filter(isKnown) : written) {
    try {
      const [setting, value] = readSetting(name, raw);
      if (value === undefined) continue;
      if (JSON.stringify(value).includes('\ufffd')) {
        throw new UsageError(`A character in ${name} could not be read. Save the file as UTF-8.`, name);
      }
      const [before, earlier = name] = [settings[setting], givenAs.get(setting)];
      if (isRecord(before) && isRecord(value)) Object.assign(before, value);
      else if (earlier === name) settings[setting] = resolvePath(setting, value, path);
      else throw new UsageError(`${earlier} and ${name} are the same setting. Keep one.`, name);
      givenAs.set(setting, name);
    } catch (error) {
      throw error instanceof UsageError ? errorAt(path, line, error.message, error.field) : error;
    }
  }
  return { settings, warnings: ignored.length ? [ignoredWarning(path, ignored)] : [] };
}
