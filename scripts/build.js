// Compiles src/ to dist/ and bundles the workflows and the programs. Types are checked apart, by `npm run typecheck`.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { transformFile } from '@swc/core';
import { build } from 'esbuild';
import { buildPage } from './build-page.js';
import { bundlePrograms } from './bundle.js';
import { copyGrammars } from './grammars.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const list = (folder) =>
  existsSync(join(root, folder)) ? readdirSync(join(root, folder), { recursive: true }).sort() : [];
const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '');
const digest = (texts) => createHash('sha256').update(texts.join('\0')).digest('hex').slice(0, 16);

// A running engine starts jobs from dist/, so no file may be seen half written.
function write(path, text) {
  if (read(path) === text) return;
  const target = join(root, path);
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(`${target}.tmp`, text);
  renameSync(`${target}.tmp`, target);
}

async function compile() {
  const options = { swcrc: false, jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } };
  const compiled = new Map();
  for (const file of list('src').filter((name) => name.endsWith('.ts'))) {
    compiled.set(file.replace(/\.ts$/, '.js'), (await transformFile(join(root, 'src', file), options)).code);
  }
  compiled.set('workflows/rules.js', await bundleRules());
  const modules = [...compiled].map(([file, code]) => [join('dist', file), code]);
  const files = new Map([...modules, ...(await bundlePrograms(root))]);
  for (const [path, code] of files) write(path, code);
  const stale = list('dist').filter((file) => /\/.*\.js$/.test(file) && !files.has(join('dist', file)));
  for (const file of stale) rmSync(join(root, 'dist', file));
  return compiled;
}

/**
 * The rules become one module, which a worker loads once and not for each workflow. Temporal freezes all that such a
 * module exports, and the libraries behind the rules cannot bear that, so they stay inside it.
 */
async function bundleRules() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/workflows/rules.ts'],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    alias: { 'node:path': 'path-browserify', 'node:crypto': './scripts/no-crypto.js' },
    write: false,
  });
  return outputFiles[0].text;
}

/** All the project's code that a workflow runs, wherever it lies. A run whose workflow had other code starts anew. */
async function workflowCode() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ['src/workflows/index.ts'],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    write: false,
  });
  return outputFiles[0].text;
}

async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, 'dist/workflows/index.js'),
    preloadModules: [join(root, 'dist/workflows/rules.js')],
    logger: new DefaultLogger('ERROR'),
  });
  write('dist/workflow-bundle.js', code);
}

const compiled = await compile();
await buildPage();
copyGrammars(root);
const previous = JSON.parse(read('dist/build.json') || '{}');
const workflows = digest([read('package.json'), await workflowCode()]);
if (workflows !== previous.workflows) await bundleWorkflows();

const id = digest([workflows, ...[...compiled].flat()]);
const { version } = JSON.parse(read('package.json'));
const built_at = id === previous.id ? previous.built_at : new Date().toISOString();
write('dist/build.json', JSON.stringify({ version, id, built_at, workflows }));
