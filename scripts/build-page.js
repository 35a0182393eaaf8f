// Bundles the dashboard's page into dist/dashboard-page.js and .css, unless nothing that went into them has changed.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '');
const digestOf = (files) => createHash('sha256').update(files.map(read).join('\0')).digest('hex');

const OUT = 'dist/dashboard-page';
const STAMP = 'dist/.page.json';

// The page shares a few of core's functions. Their neighbours' imports from Node are dropped with them.
const withoutNode = {
  name: 'without-node',
  setup: (bundler) => bundler.onResolve({ filter: /^node:/ }, () => ({ external: true, sideEffects: false })),
};

export async function buildPage() {
  const last = JSON.parse(read(STAMP) || '{"files": []}');
  if (last.digest === digestOf(last.files)) return;

  mkdirSync(join(root, 'dist'), { recursive: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'styles/index.css'].map((file) => ({ in: `src/dashboard/page/${file}`, out: OUT })),
    outdir: '.',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    jsx: 'automatic',
    jsxImportSource: 'preact',
    footer: { js: `/* preact\n${read('node_modules/preact/LICENSE')}*/` },
    plugins: [withoutNode],
    metafile: true,
  });
  const [needed] = metafile.outputs[`${OUT}.js`].imports;
  if (needed) throw new Error(`The dashboard's page uses ${needed.path}, which a browser does not have.`);
  const files = ['scripts/build-page.js', ...Object.keys(metafile.inputs), ...Object.keys(metafile.outputs)];
  writeFileSync(join(root, STAMP), JSON.stringify({ digest: digestOf(files), files }));
}
