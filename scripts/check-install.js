// Installs the committed HEAD in each way that a user might, outside the checkout, and runs the demo and `prove` from each.
// `npm run check:install -- tarball git` checks only the ways named.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const repository = `git+${pathToFileURL(checkout).href.replace(/\/$/, '')}`;

// Neither this checkout's tools, nor `npm run`'s settings, nor the person's engine or cluster may take part.
const foreign = /^(npm_(package_|lifecycle_|config_(local_)?prefix$)|TEMPORAL_|INIT_CWD$)/;
const shell = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  TEMPORAL_CONFIG_FILE: join(tmpdir(), 'storyrun-no-temporal-profile'),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};

/** Each installs into the empty `dir`, and gives the command that is storyrun there. */
const WAYS = {
  clone(dir, run) {
    run('git', 'clone', '-q', checkout, 'clone');
    return ['npm', '--prefix', join(dir, 'clone'), 'start', '--silent', '--'];
  },
  tarball(dir, run) {
    run('git', 'clone', '-q', checkout, 'clone');
    run('npm', 'pack', './clone', '--silent');
    rmSync(join(dir, 'clone'), { recursive: true });
    const tarball = readdirSync(dir).find((name) => name.endsWith('.tgz'));
    run('npm', 'install', '-g', '--prefix', dir, `./${tarball}`);
    return [join(dir, 'bin/storyrun')];
  },
  git(dir, run) {
    writeFileSync(join(dir, 'package.json'), '{"private": true}\n');
    run('npm', 'install', repository);
    return [join(dir, 'node_modules/.bin/storyrun')];
  },
  'global-git'(dir, run) {
    run('npm', 'install', '-g', '--prefix', dir, '--install-links', repository);
    return [join(dir, 'bin/storyrun')];
  },
};

function check(install, dir) {
  const env = { ...shell, STORYRUN_HOME: join(dir, 'home'), TMPDIR: join(dir, 'tmp') };
  mkdirSync(env.TMPDIR);
  let cwd = dir;
  function run(command, ...args) {
    const { status, stdout, error } = spawnSync(command, args, {
      cwd,
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 2],
    });
    if (status !== 0) throw new Error(`\`${[command, ...args].join(' ')}\` failed. ${error?.message ?? stdout}`);
    return stdout;
  }
  const storyrun = install(dir, run);
  try {
    const { status, project, branch, report } = JSON.parse(run(...storyrun, 'demo', '--json'));
    if (status !== 'completed' || !existsSync(report)) throw new Error(`The demo is ${status}, with report ${report}.`);
    cwd = project;
    const { ok, tests } = JSON.parse(run(...storyrun, 'prove', `HEAD..${branch}`, '--json'));
    if (!ok || tests.length === 0) throw new Error(`prove found no test that fails without ${branch}.`);
  } finally {
    run(...storyrun, 'down');
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS);
const unknown = names.find((name) => !Object.hasOwn(WAYS, name));
if (unknown) {
  console.error(`"${unknown}" is not a way to install. Choose from: ${Object.keys(WAYS).join(', ')}.`);
  process.exit(1);
}
for (const name of names) {
  const dir = mkdtempSync(join(tmpdir(), `storyrun-install-${name}-`));
  try {
    check(WAYS[name], dir);
    rmSync(dir, { recursive: true });
    console.log(`ok      ${name}`);
  } catch (error) {
    console.log(`FAILED  ${name}: ${error.message} Its files are in ${dir}`);
    process.exitCode = 1;
  }
}
