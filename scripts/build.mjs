// Compiles src/ to dist/, file for file, with the kernels as WebAssembly, and bundles the crawl, console/ and widget/.
// Types are checked by `npm run lint`, not here.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';
import { build as bundle } from 'rolldown';

const KERNELS = ['extract/html', 'search/segments', 'embedding', 'model/body', 'model/fingerprint'].map((folder) =>
  join(folder, 'kernel'),
);

process.chdir(join(import.meta.dirname, '..'));
const sources = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts') && !/\.(test|d)\.ts$/.test(file) && !KERNELS.includes(dirname(file)))
  .map((file) => join('src', file));
// Their licences ask that the notice go with every copy.
const notice = (name) => `/*! ${name}
${readFileSync(`node_modules/${name}/LICENSE`)}*/`;

rmSync('dist', { recursive: true, force: true });
for (const kernel of KERNELS) {
  const { error } = await asc.main(
    [
      join('src', kernel, 'index.ts'),
      `--outFile=${join('dist', kernel)}.wasm`,
      ...'-O3 --runtime stub --enable simd --noAssert --use abort='.split(' '),
      // It warns of vectors in what a file exports, though none of those reaches JavaScript.
      '--disableWarning=112',
    ],
    { stderr: process.stderr },
  );
  if (error) process.exit(1);
}

const forNode = { platform: 'node', transform: { target: 'node20.19' }, treeshake: { moduleSideEffects: false } };
// Imports of a folder's entry file become imports of the files that declare the names, so a thread loads only what it uses.
await bundle({
  ...forNode,
  input: sources,
  external: (id, importer) => Boolean(importer) && /^[\w@]/.test(id),
  checks: { ineffectiveDynamicImport: false },
  output: { dir: 'dist', preserveModules: true, preserveModulesRoot: 'src', paths: { kysely: '#kysely' } },
});
// Kysely becomes one file, which package.json names #kysely, because loading its 250 would cost each thread a fifth of a second.
await bundle({
  ...forNode,
  input: 'kysely',
  output: { file: 'dist/kysely.js', minify: true, postBanner: notice('kysely') },
});
// Node spends about a millisecond on each module, and a crawl has 800. So its two threads start from bundles instead.
const OUTSIDE_BUNDLES = [
  // The first knows its own place, and the classes of the second are tested for by the command's own code.
  /model[\\/](package|errors)\.js$/,
  // These threads convert nothing.
  /dist[\\/]extract[\\/](converters|html)[\\/]/,
];
const INLINED = ['zod', 'diff'];
for (const entry of ['cli/crawl', 'app/store/writer-thread']) {
  const isPackage = (id) => /^[\w@#]/.test(id) && !isAbsolute(id) && !INLINED.includes(id);
  const notices = ({ moduleIds }) =>
    INLINED.filter((name) => moduleIds.some((id) => id.includes(join('node_modules', name, sep)))).map(notice);
  await bundle({
    ...forNode,
    input: resolve('dist', `${entry}.js`),
    external: (id, _, isResolved) => (isResolved ? OUTSIDE_BUNDLES.some((path) => path.test(id)) : isPackage(id)),
    makeAbsoluteExternalsRelative: true,
    preserveEntrySignatures: 'strict',
    checks: { ineffectiveDynamicImport: false },
    output: {
      dir: join('dist', dirname(entry)),
      chunkFileNames: `${basename(entry)}.[name].js`,
      codeSplitting: { groups: [{ name: 'start', tags: ['$initial'] }] },
      comments: false,
      postBanner: (chunk) => notices(chunk).join('\n'),
    },
  });
}
chmodSync('dist/cli/main.js', 0o755);
cpSync('src/extract/html/classifier/model.bin', 'dist/extract/html/classifier/model.bin');

// Adobe's CMaps, with their licence. The rest of pdfjs-dist, and its native canvas, would add some 70 MB to every install.
if (!existsSync('node_modules/pdfjs-dist')) throw new Error('pdfjs-dist is not installed. Run npm install.');
cpSync('node_modules/pdfjs-dist/cmaps', 'dist/extract/cmaps', { recursive: true });

// The reference Zstandard decoder, with its licence. The package embeds it in a wrapper that cannot stop part way.
const [zstd] = /AGFzbQ[\w+/=]+/.exec(readFileSync('node_modules/zstddec/dist/zstddec-stream.mjs', 'utf8'));
writeFileSync('dist/http/zstd.wasm', zstd, 'base64');
cpSync('node_modules/zstddec/LICENSE', 'dist/http/zstd.wasm.LICENSE');

await build({
  entryPoints: [
    { in: 'console/main.tsx', out: 'console' },
    { in: 'console/styles/index.css', out: 'console' },
    'console/index.html',
    'console/icon.svg',
  ],
  outdir: 'dist/console',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: ['diff', 'preact', 'uplot'].map(notice).join('\n') },
});

// The widget is one file, so its style sheet is a string in it.
const forPages = { bundle: true, minify: true, target: 'es2022' };
const styles = await build({ ...forPages, entryPoints: ['widget/styles.css'], write: false });
await build({
  ...forPages,
  entryPoints: ['widget/main.ts'],
  outfile: 'dist/widget/widget.js',
  format: 'iife',
  define: { STYLES: JSON.stringify(styles.outputFiles[0].text) },
});
