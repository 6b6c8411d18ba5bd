import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { createApp } from '../src/api/app.js';
import { openApiDocument } from '../src/api/openapi.js';
import { CollectionRegistry } from '../src/app/registry/collection-registry.js';
import { program } from '../src/cli/program.js';
import { NUTCH_OPTIONS } from '../src/settings/nutch-options.js';
import { connectMcp } from './support/mcp.js';
import { scratchFolder } from './support/scratch-files.js';

/*
 * Users depend on all that these snapshots hold: a line may be added, but none changed or removed. Descriptions are
 * left out, so wording stays free. After an addition, run `npx vitest run public-surface -u`.
 */

const expectReleased = (name, lines) =>
  expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(`fixtures/public-surface/${name}.txt`);

const indented = (lines) => lines.map((line) => `  ${line}`);

/** A JSON Schema on one line. */
function shape(schema) {
  const { $ref, anyOf, oneOf, items, properties, additionalProperties: others } = schema;
  if ($ref) return $ref.split('/').at(-1);
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).map(shape).join(' | ');
  if (schema.enum || 'const' in schema)
    return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(' | ');
  if (items) return `[${shape(items)}]`;
  if (properties) return `{${members(schema).join(', ')}}`;
  return others?.type || others?.anyOf ? `{*: ${shape(others)}}` : [schema.type ?? 'any'].flat().join(' | ');
}

const member = (name, schema, required) =>
  `${name}${required ? '' : '?'}: ${shape(schema)}` +
  (schema.default === undefined ? '' : ` = ${JSON.stringify(schema.default)}`) +
  (schema.readOnly ? ' (operator only)' : '');

const members = ({ properties, required = [] }) =>
  Object.keys(properties)
    .sort()
    .map((name) => member(name, properties[name], required.includes(name)));

const api = () =>
  createApp({
    registry: new CollectionRegistry({ data: scratchFolder() }),
    token: 'unused',
    log: pino({ enabled: false }),
    stopping: new AbortController().signal,
  });

test("the library's exports and their types, all of which are documented", { timeout: 300_000 }, async () => {
  execFileSync('npm', ['run', '--silent', 'types'], { cwd: join(import.meta.dirname, '..'), stdio: 'pipe' });
  const report = readFileSync(join(import.meta.dirname, '../.types/seine-crawler.api.md'), 'utf8');
  const outline = /```ts\n(.*)```/s.exec(report)[1].replace(/^ *\/\/.*\n/gm, '');
  const values = Object.keys(await import('../src/index.js')).sort();
  const manual = readFileSync(join(import.meta.dirname, '../docs/reference/library.md'), 'utf8');
  const names = [...outline.matchAll(/^export (?:declare )?\w+ (\w+)/gm)].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(values));
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  await expectReleased('library', [`// At run time: ${values.join(', ')}`, '', outline.trim()]);
});

test('the commands and their flags', async () => {
  const flag = ({ flags, argChoices, defaultValue, envVar }) =>
    [flags, argChoices?.join('|'), defaultValue !== undefined && `= ${defaultValue}`, envVar && `or ${envVar}`]
      .filter(Boolean)
      .join(' ');
  const seine = await program(['urls']);
  await expectReleased(
    'commands',
    [seine, ...seine.commands].flatMap((command) => [
      `${command.name()} ${command.usage()}`,
      ...indented(command.options.map(flag).sort()),
    ]),
  );
});

test("the settings, and Nutch's names for them", async () => {
  const { properties } = openApiDocument(api()).components.schemas.Settings;
  // Its default moves with each release.
  const agentVersion = { ...properties.agentVersion, default: undefined };
  await expectReleased('settings', [
    ...members({ properties: { ...properties, agentVersion } }),
    '',
    ...[...NUTCH_OPTIONS].map(([name, { setting }]) => `${name} -> ${setting}`).sort(),
  ]);
});

test('the routes, with what each takes and gives', async () => {
  const app = api();
  const { paths, components } = openApiDocument(app);
  const contents = (verb, content = {}) =>
    Object.entries(content).map(([type, { schema }]) => `${verb} ${type}: ${shape(schema)}`);
  function details({ parameters = [], requestBody, responses = {} } = {}) {
    const query = parameters.filter((parameter) => parameter.in === 'query');
    return [
      ...query.map(({ name, schema, required }) => `query ${member(name, schema, required)}`).sort(),
      ...contents('takes', requestBody?.content),
      ...contents('gives', responses[200]?.content),
    ];
  }
  const routes = app.routes
    .filter(({ method, path }) => method !== 'ALL' && !/\*|\.(js|css|svg)$/.test(path))
    .map(({ method, path }) => `${path.replace(':name', '{name}')} ${method}`);
  const { Settings: _, ...schemas } = components.schemas;
  await expectReleased('routes', [
    ...[...new Set(routes)].sort().flatMap((route) => {
      const [path, method] = route.split(' ');
      return [`${method} ${path}`, ...indented(details(paths[path]?.[method.toLowerCase()]))];
    }),
    ...Object.keys(schemas)
      .sort()
      .flatMap((name) => [
        '',
        name,
        ...indented(schemas[name].properties ? members(schemas[name]) : [shape(schemas[name])]),
      ]),
  ]);
});

test('the MCP tools and their arguments', async () => {
  const { client } = await connectMcp(scratchFolder());
  const { tools } = await client.listTools();
  await expectReleased(
    'mcp',
    tools.flatMap(({ name, inputSchema }) => [name, ...indented(members(inputSchema))]),
  );
});
