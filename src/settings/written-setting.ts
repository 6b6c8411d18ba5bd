import { UsageError } from '../model/index.js';
import { NUTCH_OPTIONS } from './nutch-options.js';
import { accepts, isRecord, type Shape, settingsShape, shapeWithin } from './shape.js';
import { checkEachSetting, unknownSetting } from './validate.js';

/** Digits may be grouped with underscores. A comma is refused, because some people write it as a decimal point. */
const NUMBER = /^[+-]?(\d+(_\d{3})*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

function typedText(text: string, shape: Shape): unknown {
  const word = text.trim();
  if (accepts(shape, 'null') && /^(null|none|)$/i.test(word)) return null;
  if (accepts(shape, 'boolean') && /^(true|yes|on|1)$/i.test(word)) return true;
  if (accepts(shape, 'boolean') && /^(false|no|off|0)$/i.test(word)) return false;
  const numeric = accepts(shape, 'number') || accepts(shape, 'integer');
  return numeric && NUMBER.test(word) ? Number(word.replaceAll('_', '')) : text;
}

/** The schema decides what text means, so that a version 1.0 or a password 007 stays as it was written. */
function typed(value: unknown, shape: Shape | undefined): unknown {
  if (!shape) return value;
  if (value === null) return accepts(shape, 'null') ? null : undefined;
  if (accepts(shape, 'array')) {
    const items = [value].flat().filter((item) => item !== null && item !== '');
    return items.map((item) => typed(item, shape.items));
  }
  if (isRecord(value)) {
    const members = Object.entries(value).map(([key, member]) => [key, typed(member, shapeWithin(shape, key))]);
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  }
  return typeof value === 'string' ? typedText(value, shape) : value;
}

export const shapeOfSetting = (name: string): Shape | undefined => shapeWithin(settingsShape(), name);

function fromNutch(name: string, written: unknown): [string, unknown] {
  const option = NUTCH_OPTIONS.get(name);
  if (!option) throw unknownSetting(name, [...NUTCH_OPTIONS.keys()]);
  if (written !== null && typeof written !== 'string') return [option.setting, written];
  // Nutch's files wrap long values over lines, and list options with an empty value to mean the default.
  const text = (written ?? '').trim().replace(/\s*\n\s*/g, ' ');
  if (!text) return [option.setting, undefined];
  return [option.setting, option.convert ? option.convert(text) : text];
}

/**
 * Validates one setting that a person wrote under Seine's name or Nutch's, and returns Seine's name with the value. The
 * value is undefined if it was left empty.
 */
export function readSetting(name: string, written: unknown): [string, unknown] {
  if (name.startsWith('fields.')) return readSetting('fields', { [name.slice('fields.'.length)]: written });
  const [setting, given] = shapeOfSetting(name) ? [name, written] : fromNutch(name, written);
  if (given === undefined) return [setting, undefined];
  const value = typed(given, shapeOfSetting(setting));
  try {
    checkEachSetting({ [setting]: value });
  } catch (error) {
    throw error instanceof UsageError && setting !== name ? new UsageError(`${name}: ${error.message}`, name) : error;
  }
  return [setting, value];
}
