// A folder imports only from rows above its own, and only through that folder's index.ts.
const rows = [
  ['model'],
  ['files'],
  ['settings'],
  ['policy'],
  ['db', 'http', 'extract', 'passages', 'routing'],
  ['browser', 'login', 'search'],
  ['catalog'],
  ['delivery', 'export'],
  ['embedding'],
  ['crawl'],
  ['enqueue', 'replication', 'diffbot', 'search-box'],
  ['app'],
  ['api', 'mcp', 'library'],
  ['cli'],
];
const folders = rows.flat().join('|');

const upwardOnly = rows.flatMap((row, depth) =>
  row.map((folder) => ({
    name: `${folder}-imports-upward`,
    severity: 'error',
    from: { path: `^src/${folder}/` },
    to: { path: '^src/', pathNot: `^src/(${[folder, ...rows.slice(0, depth).flat()].join('|')})/` },
  })),
);

module.exports = {
  forbidden: [
    ...upwardOnly,
    {
      name: 'only-through-the-entry-file',
      severity: 'error',
      from: { path: '^src/([^/]+)' },
      to: { path: '^src/', pathNot: ['^src/$1/', '^src/[^/]+/index\\.ts$'] },
    },
    {
      name: 'every-folder-has-a-row',
      severity: 'error',
      from: {},
      to: { path: '^src/.+/', pathNot: `^src/(${folders})/` },
    },
    {
      // They may hash, compress, and load code when it is first needed.
      name: 'model-and-policy-do-no-io',
      severity: 'error',
      from: { path: '^src/(model|policy)/', pathNot: '^src/model/wasm\\.ts$' },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?(crypto|module|querystring|zlib)$' },
    },
    { name: 'console-knows-only-the-api', severity: 'error', from: { path: '^console/' }, to: { path: '^src/' } },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    { name: 'widget-has-no-dependency', severity: 'error', from: { path: '^widget/' }, to: { pathNot: '^widget/' } },
  ],
  options: { exclude: '\\.test\\.ts$', doNotFollow: 'node_modules', tsPreCompilationDeps: true },
};
