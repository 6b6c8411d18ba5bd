// Compiles src/ to dist/, file for file, with the HTML kernel as WebAssembly, and bundles console/ into dist/console/.
// Types are checked by `npm run lint`, not here.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import asc from 'assemblyscript/asc';
import { build } from 'esbuild';

const KERNEL = join('extract', 'html', 'kernel');

process.chdir(join(import.meta.dirname, '..'));
const sources = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts') && !/\.(test|d)\.ts$/.test(file) && dirname(file) !== KERNEL)
  .map((file) => join('src', file));

rmSync('dist', { recursive: true, force: true });
const { error } = await asc.main(
  [
    join('src', KERNEL, 'index.ts'),
    `--outFile=${join('dist', KERNEL)}.wasm`,
    ...'-O3 --runtime stub --enable simd --noAssert --use abort='.split(' '),
    // It warns of vectors in what a file exports, though none of those reaches JavaScript.
    '--disableWarning=112',
  ],
  { stderr: process.stderr },
);
if (error) process.exit(1);

await build({
  entryPoints: sources,
  outbase: 'src',
  outdir: 'dist',
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
});
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755);

// Adobe's CMaps, with their licence. The rest of pdfjs-dist, and its native canvas, would add some 70 MB to every install.
if (!existsSync('node_modules/pdfjs-dist')) throw new Error('pdfjs-dist is not installed. Run npm install.');
cpSync('node_modules/pdfjs-dist/cmaps', 'dist/extract/cmaps', { recursive: true });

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
  // Their licences ask that the notice go with every copy.
  banner: {
    js: ['preact', 'uplot'].map((name) => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`)}*/`).join('\n'),
  },
});
