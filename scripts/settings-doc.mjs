// Writes the tables at the end of docs/settings.md from the built schema. With --print, prints the page instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { NUTCH_OPTIONS } from '../dist/formats/nutch-options.js';
import { SETTING_GROUPS, settingsWith } from '../dist/model/settings.js';
import { accepts, settingsShape } from '../dist/model/settings-shape.js';

const PAGE = new URL('../docs/settings.md', import.meta.url);
const MARK = '<!-- scripts/settings-doc.mjs writes the rest of this page. -->\n';

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (heads, rows) => [row(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(row)].join('\n');
const prose = (text) => text.replace(/\$\{\w+\}|\*|\bre:|@attribute/g, code);

function kindOf(shape) {
  if (shape.format === 'duration' || shape.format === 'size') return shape.format;
  if (shape.anyOf)
    return shape.anyOf
      .filter(({ type }) => type !== 'null')
      .map(kindOf)
      .join(' or ');
  if (shape.enum) return shape.enum.map(code).join(', ');
  if ('const' in shape) return code(shape.const);
  if (accepts(shape, 'integer') || accepts(shape, 'number')) {
    const kind = accepts(shape, 'integer') ? 'integer' : 'number';
    if (shape.minimum === undefined) return `${kind} above ${shape.exclusiveMinimum}`;
    return shape.maximum < Number.MAX_SAFE_INTEGER
      ? `${kind}, ${shape.minimum} to ${shape.maximum}`
      : `${kind} from ${shape.minimum}`;
  }
  return { array: 'list', object: 'map', boolean: 'boolean' }[shape.type] ?? 'text';
}

/** The default as a user would write it, before units are converted. */
function defaultOf(name, schema) {
  if (name === 'agentVersion') return "Seine's version";
  const value = schema.def.defaultValue;
  const empty = value === null || value === '' || (typeof value === 'object' && !Object.keys(value).length);
  return empty ? 'none' : code(value);
}

const groups = Object.entries(SETTING_GROUPS).map(([group, settings]) => {
  const rows = Object.entries(settings).map(([name, schema]) => [
    code(name),
    kindOf(settingsShape().properties[name]),
    defaultOf(name, schema),
    prose(schema.description) + (settingsWith('operator-only').includes(name) ? ' Operator only.' : ''),
  ]);
  return `### ${group}\n\n${table(['Setting', 'Takes', 'Default', 'Meaning'], rows)}`;
});
const nutch = [...NUTCH_OPTIONS].map(([name, { setting, note }]) => [code(name), code(setting), note ?? '']);

const [written] = readFileSync(PAGE, 'utf8').split(MARK);
const sections = ['## Reference', ...groups, "## Nutch's options", table(['Option', 'Setting', 'Notes'], nutch)];
const page = `${written}${MARK}\n${sections.join('\n\n')}\n`;
if (process.argv.includes('--print')) process.stdout.write(page);
else writeFileSync(PAGE, page);
