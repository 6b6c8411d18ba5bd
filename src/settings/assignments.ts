import { UsageError } from '../model/index.js';
import type { SettingsInput, SinkSettings } from './schema.js';
import { accepts, isRecord } from './shape.js';
import { checkEachSetting } from './validate.js';
import { readSetting, shapeOfSetting } from './written-setting.js';

function split(pair: string, flag: string, form: string): [string, string] {
  const at = pair.indexOf('=');
  const key = pair.slice(0, Math.max(at, 0)).trim();
  if (!key || key.includes('://')) throw new UsageError(`${flag} takes ${form}.`, flag);
  return [key, pair.slice(at + 1)];
}

function structured(key: string, text: string): unknown {
  const shape = shapeOfSetting(key);
  if (!shape || !(accepts(shape, 'array') || accepts(shape, 'object'))) return text;
  if (/^(null|none|)$/.test(text)) return accepts(shape, 'array') ? [] : {};
  // A CSS selector such as [role=main] also starts with a bracket.
  if (!/^\s*(\{|\[\s*["'{\]])/.test(text) && !(text.startsWith('[') && !key.endsWith('Selectors'))) return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new UsageError(
      `The value of ${key} is not valid JSON. Put names and text in double quotes, and the whole in single quotes for the shell.`,
      key,
    );
  }
}

/** An empty list or object clears the earlier value, and any other list or object adds to it. */
function joined(before: unknown, value: unknown): unknown {
  if (Array.isArray(before) && Array.isArray(value) && value.length) return [...before, ...value];
  return isRecord(before) && isRecord(value) && Object.keys(value).length ? { ...before, ...value } : value;
}

export function parseAssignments(pairs: string[]): SettingsInput {
  const settings: Record<string, unknown> = {};
  for (const pair of pairs) {
    const [key, text] = split(pair, '--set', 'KEY=VALUE, such as maxPages=100');
    const [setting, value] = readSetting(key, structured(key, text));
    if (value !== undefined) settings[setting] = joined(settings[setting], value);
  }
  return settings;
}

export function parseSink(pair: string): SinkSettings {
  const [kind, url] = split(pair, '--sink', 'KIND=URL, such as opensearch=http://127.0.0.1:9200/pages');
  try {
    return checkEachSetting({ sinks: [{ kind: kind.toLowerCase(), url: url.trim() }] }).sinks[0] as SinkSettings;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(error.message.replaceAll('sinks[0].', "The sink's "), '--sink');
  }
}
