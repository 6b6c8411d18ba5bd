// Fills the generated sections of docs/reference/ from the built product. With --check, it lists the pages that are out
// of date and changes nothing. It asks the real server and MCP server, so the pages show what a user would get.

import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { program } from '../dist/cli/program.js';
import { NUTCH_OPTIONS } from '../dist/settings/nutch-options.js';

const SEINE = join(import.meta.dirname, '../dist/cli/main.js');
const PAGES = join(import.meta.dirname, '../docs/reference');
const SECTION = /(<!-- generated: (\w+) -->\n).*?(<!-- end generated -->)/gs;

const code = (text) => `\`${text}\``;
const codes = (names) => names.map(code).join(', ');
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (heads, rows) => [row(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(row)].join('\n');
const paragraphs = (parts) => parts.filter(Boolean).join('\n\n');

/** Descriptions are plain text, so symbols that Markdown would interpret become code. */
const prose = (text) => text.replace(/\$\{\w+\}|\w*\*|\bre:|@attribute|\|\|/g, code);
const sentence = (text) => prose(text.replace(/(?<!\.)$/, '.'));

async function readOpenApi(data) {
  const token = crypto.randomUUID();
  const server = spawn(process.execPath, [SEINE, 'serve', '--port', '0', '--data', data], {
    env: { ...process.env, SEINE_TOKEN: token },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = new Promise((resolve) => server.on('close', resolve));
  try {
    for await (const line of createInterface({ input: server.stdout })) {
      const origin = /http:\/\/[\d.:]+/.exec(line)?.[0];
      if (!origin) continue;
      const response = await fetch(`${origin}/openapi.json`, { headers: { authorization: `Bearer ${token}` } });
      return await response.json();
    }
    throw new Error('seine serve did not start. Run npm run build.');
  } finally {
    server.kill();
    await closed;
  }
}

async function readMcpTools(data) {
  const client = new Client({ name: 'reference-docs', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [SEINE, 'mcp', '--data', data] }));
  try {
    return (await client.listTools()).tools;
  } finally {
    await client.close();
  }
}

/** What a JSON Schema accepts, in a few words. */
function typeOf(schema) {
  if (schema.format === 'duration' || schema.format === 'size') return schema.format;
  if (schema.anyOf)
    return schema.anyOf
      .filter(({ type }) => type !== 'null')
      .map(typeOf)
      .join(' or ');
  if (schema.enum) return codes(schema.enum);
  if ('const' in schema) return code(schema.const);
  const [type] = [schema.type].flat();
  if (type !== 'integer' && type !== 'number')
    return { array: 'list', object: 'map', boolean: 'boolean' }[type] ?? 'text';
  if (schema.minimum === undefined) return `${type} above ${schema.exclusiveMinimum}`;
  return schema.maximum < Number.MAX_SAFE_INTEGER
    ? `${type}, ${schema.minimum} to ${schema.maximum}`
    : `${type} from ${schema.minimum}`;
}

function defaultOf({ default: value = null }) {
  const empty = value === null || value === '' || (typeof value === 'object' && !Object.keys(value).length);
  return empty ? 'none' : code(value);
}

function settings({ components }) {
  const all = Object.entries(components.schemas.Settings.properties);
  const groups = new Set(all.map(([, schema]) => schema['x-group']));
  return paragraphs(
    [...groups].flatMap((group) => {
      const rows = all
        .filter(([, schema]) => schema['x-group'] === group)
        .map(([name, schema]) => [
          code(name),
          typeOf(schema),
          // The version would otherwise change this page at every release.
          name === 'agentVersion' ? "Seine's version" : defaultOf(schema),
          prose(schema.description) + (schema.readOnly ? ' Operator only.' : ''),
        ]);
      return [`## ${group}`, table(['Setting', 'Type', 'Default', 'Meaning'], rows)];
    }),
  );
}

function commands(seine) {
  const isShared = ({ long }) => ['--data', '--database', '--collection'].includes(long);
  const flagRow = ({ flags, description, argChoices, defaultValue }) => [
    code(argChoices ? flags.replace(/<.*>/, argChoices.join('|')) : flags),
    prose(description) + (defaultValue === undefined ? '' : ` (default: ${defaultValue})`),
  ];
  return paragraphs(
    seine.commands.flatMap((command) => {
      const shared = command.options.filter(isShared).map(({ long }) => long);
      const own = command.options.filter((option) => !isShared(option));
      return [
        `## seine ${command.name()}`,
        code(`seine ${command.name()} ${command.usage()}`),
        sentence(command.description()) + (shared.length ? ` It takes ${codes(shared)}.` : ''),
        own.length && table(['Flag', 'Meaning'], own.map(flagRow)),
      ];
    }),
  );
}

function routes({ paths, components }) {
  function shapesOf(schema) {
    if (schema.anyOf) return schema.anyOf.flatMap(shapesOf);
    const name = schema.$ref?.split('/').at(-1);
    return name ? code(name) : codes(Object.keys(schema.properties ?? {}));
  }
  const fieldsOf = (content) =>
    Object.entries(content ?? {}).flatMap(([type, { schema }]) =>
      type === 'application/json' ? shapesOf(schema) : code(type),
    );
  const rows = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, parameters = [], requestBody, responses }]) => {
      const route = code(`${method.toUpperCase()} ${path.replace('/api/collections/{name}', '…')}`);
      if (path.startsWith('/v3/')) return [route, summary, '[Arguments](compatibility.md#diffbot)', ''];
      const query = parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name);
      const body = fieldsOf(requestBody?.content).filter(Boolean).join(' or ');
      const takes = [query.length && `Query: ${codes(query)}`, body && `Body: ${body}`].filter(Boolean).join('. ');
      return [route, summary, takes, fieldsOf(responses[200].content).join(' or ')];
    }),
  );
  // The other schemas have pages of their own.
  const objects = ['Summary', 'Collection', 'Url', 'DraftVerdict', 'AuditLog'].map((name) => [
    code(name),
    codes(Object.keys(components.schemas[name].properties)),
  ]);
  const diffbotLast = rows.toSorted(([a], [b]) => a.includes('/v3/') - b.includes('/v3/'));
  return paragraphs([
    table(['Route', 'Purpose', 'Takes', 'Returns'], diffbotLast),
    table(['Object', 'Fields'], objects),
  ]);
}

function tools(list) {
  return paragraphs(
    list.flatMap(({ name, description, inputSchema: { properties, required = [] } }) => {
      const rows = Object.entries(properties).map(([argument, schema]) => [
        code(argument),
        typeOf(schema),
        required.includes(argument) ? 'required' : defaultOf(schema),
        prose(schema.description),
      ]);
      return [`## ${name}`, prose(description), table(['Argument', 'Type', 'Default', 'Meaning'], rows)];
    }),
  );
}

const outcomes = (api) =>
  table(
    ['Outcome', 'Group', 'Meaning'],
    Object.entries(api['x-outcomes']).map(([name, { group, label }]) => [code(name), code(group), label]),
  );

const diffbot = ({ paths }, path) =>
  table(
    [`Argument of ${code(path)}`, 'Meaning'],
    paths[path].get.parameters.map(({ name, schema }) => [code(name), prose(schema.description)]),
  );

const nutch = () =>
  table(
    ['Option', 'Setting', 'Notes'],
    [...NUTCH_OPTIONS].map(([name, { setting, note }]) => [code(name), code(setting), note ?? '']),
  );

const data = mkdtempSync(join(tmpdir(), 'seine-docs-'));
const [api, mcpTools] = await Promise.all([readOpenApi(data), readMcpTools(data)]).finally(() =>
  rmSync(data, { recursive: true, force: true }),
);
const sections = {
  settings: settings(api),
  // The flags of `urls` are loaded only when it is among the arguments.
  commands: commands(await program(['urls'])),
  routes: routes(api),
  tools: tools(mcpTools),
  outcomes: outcomes(api),
  diffbot: diffbot(api, '/v3/crawl'),
  analyze: diffbot(api, '/v3/analyze'),
  nutch: nutch(),
};

const unused = new Set(Object.keys(sections));
for (const name of readdirSync(PAGES)) {
  const before = readFileSync(join(PAGES, name), 'utf8');
  const after = before.replace(SECTION, (_, start, section, end) => {
    if (!unused.delete(section)) throw new Error(`${name} has an unknown or repeated section, "${section}".`);
    return `${start}\n${sections[section]}\n\n${end}`;
  });
  if (after === before) continue;
  if (process.argv.includes('--check')) {
    console.error(`docs/reference/${name} is out of date. Run npm run docs.`);
    process.exitCode = 1;
  } else writeFileSync(join(PAGES, name), after);
}
if (unused.size) throw new Error(`No page has the section ${[...unused].join(' or ')}.`);
