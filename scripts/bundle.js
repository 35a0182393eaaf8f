// Loading hundreds of modules takes longer than all else that a short command does, so each program is bundled.
import { readFileSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build } from 'esbuild';

const PROGRAMS = [
  'agents/drivers/acp/client/main',
  'agents/drivers/codex/relay',
  'agents/mcp/try-main',
  'agents/hooks/turn-end',
  'platform/sandbox/inside',
  'platform/processes/spawn/spawner-main',
  'worker/keeper-main',
  'worker/sandbox-main',
  'worker/worker-main',
];

/** These find native code or files beside themselves, or share state with one that does. */
const LEFT_OUT = ['@temporalio/worker', '@temporalio/activity', 'playwright-core'];

/** A bundled CommonJS package that is imported late would lose its named exports. */
const latePackagesStayOut = {
  name: 'late packages stay out',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
};

const AS_IN_COMMONJS = `import { createRequire as makeRequire } from 'node:module';
const require = makeRequire(import.meta.url), __filename = import.meta.url;`;

/** Returns the text of each file, by its path from `root`. A program keeps the path that its own module would have. */
export async function bundlePrograms(root) {
  const common = {
    absWorkingDir: root,
    outbase: 'src',
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20',
    mainFields: ['main', 'module'],
    plugins: [latePackagesStayOut],
    metafile: true,
    write: false,
  };
  const modules = { ...common, format: 'esm', banner: { js: AS_IN_COMMONJS } };
  const results = await Promise.all([
    build({
      ...modules,
      entryPoints: PROGRAMS.map((name) => `src/${name}.ts`),
      external: ['@temporalio/*', ...LEFT_OUT],
    }),
    // Split, so that a command loads only what it uses.
    build({
      ...modules,
      entryPoints: ['src/cli/main.ts'],
      external: LEFT_OUT,
      splitting: true,
      chunkNames: 'cli/chunks/[name]-[hash]',
    }),
    // These start for every tool call and every job, and CommonJS starts soonest.
    build({
      ...common,
      entryPoints: { guard: 'src/agents/hooks/guard.ts', supervisor: 'src/platform/jobs/supervisor.ts' },
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
    }),
  ]);
  const files = results.flatMap(({ outputFiles }) => outputFiles.map(({ path, text }) => [relative(root, path), text]));
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  return new Map([...files, ['dist/LICENSES.txt', licencesOf(root, inputs)]]);
}

function licencesOf(root, inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[sc]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
  });
  return ['The programs in this folder hold these packages.', ...notices].join('\n\n========\n\n');
}
