// Installs and builds whatever is missing or stale, and nothing else. With --dev, also what the tests need.
// It runs before anything is installed, so it imports only Node's own modules. All its output goes to stderr.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const read = (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : '');
const readJson = (path) => JSON.parse(read(path) || '{}');
const forTests = process.argv.includes('--dev');

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`\`${[command, ...args].join(' ')}\` failed${error ? `: ${error.message}` : '.'}`);
}

function missingPackages() {
  const { dependencies, devDependencies } = readJson('package.json');
  const locked = readJson('package-lock.json').packages ?? {};
  const names = Object.keys({ ...dependencies, ...devDependencies });
  // The real `claude` and `opencode` are optional dependencies of their packages, so npm may have left them out.
  const machine = `${process.platform}-${process.arch}`;
  if (forTests) names.push(`@anthropic-ai/claude-code-${machine}`, `opencode-${machine}`);
  return names.filter((name) => {
    const { version } = readJson(`node_modules/${name}/package.json`);
    return !version || version !== (locked[`node_modules/${name}`]?.version ?? version);
  });
}

function install() {
  const missing = missingPackages();
  // npm writes this file last, so an interrupted install lacks it.
  if (missing.length === 0 && existsSync(join(root, 'node_modules/.package-lock.json'))) return;
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    if (missing.length > 0) console.error(`node_modules is a link and is left alone, but lacks ${missing.join(', ')}.`);
    return;
  }
  console.error('Installing packages…');
  // The flags undo what an outer `npm install -g` or `npm pack --dry-run` hands down through the environment.
  const undo = ['--global=false', '--location=project', '--dry-run=false', '--include=dev', '--include=optional'];
  run('npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund', ...undo);
}

function fingerprint() {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => /\.(tsx?|css)$/.test(file));
  const files = [
    'package.json',
    'package-lock.json',
    'scripts/build.js',
    'scripts/build-page.js',
    'scripts/bundle.js',
    'dist/build.json',
  ];
  const hash = createHash('sha256');
  for (const file of [...files, ...sources.sort().map((source) => `src/${source}`)])
    hash.update(`${file}\0${read(file)}\0`);
  return hash.digest('hex');
}

function build() {
  if (read('dist/.ready') === fingerprint()) return;
  console.error('Building…');
  run(process.execPath, 'scripts/build.js');
  writeFileSync(join(root, 'dist/.ready'), fingerprint());
}

async function provideServer() {
  const { provideServerBinary } = await import('../dist/engine/binary.js');
  const { progressOn } = await import('../dist/engine/progress.js');
  await provideServerBinary(process.env, progressOn(process.stderr)).catch((error) =>
    fail([error.message, error.next].filter(Boolean).join('\n')),
  );
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 5))
  fail(`storyrun needs Node 20.5 or later, and this is ${process.version}.`);
install();
build();
if (forTests) await provideServer();
