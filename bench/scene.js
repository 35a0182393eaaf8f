// A temporary home with an embedded engine, and projects in it that the benchmarks' agent works on.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { stopJobsUnder } from '../dist/platform/jobs/index.js';
import { packagePath } from '../dist/platform/package.js';
import { shellQuote } from '../dist/platform/text.js';

export const BIN = packagePath('bin/storyrun.js');
export const AGENT = packagePath('bench/agent.sh');
export const SUITE = `sh ${shellQuote(packagePath('bench/suite.sh'))}`;

export const storyIds = (count, from = 1) =>
  Array.from({ length: count }, (_, at) => `story-${String(from + at).padStart(3, '0')}`);

export function writeAll(root, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
}

const storyFile = (id) => [
  `.harness/stories/${id}.yaml`,
  JSON.stringify({ story: { id, title: 'Slugs drop underscores' }, acceptance_criteria: ['slug a_b gives a-b'] }),
];

const IN_SHELL = {
  'src/slug.sh': 'echo "$1" | tr "A-Z " "a-z-"\n',
  'test/spaces.test.sh': '[ "$(sh src/slug.sh "A B")" = a-b ]\n',
};

// No mutants are made of a shell script.
const IN_JAVASCRIPT = {
  ...IN_SHELL,
  'src/slug.sh': 'node -p "require(\'./src/slug.js\')(process.argv[1])" "$1"\n',
  'src/slug.js':
    "module.exports = function slug(text) {\n  text = text.toLowerCase();\n  return text.replace(/ /g, '-');\n};\n",
};

class Project {
  constructor(scene, { stories = 1, hasMutants = false, config, files, env }) {
    /** Outside the repository: the agent's and the suite's logs, and a `STAGE.sh` for the agent to run first. */
    this.bench = mkdtempSync(join(scene.folder, 'project-'));
    this.root = join(this.bench, 'slugs');
    this.env = { ...scene.env, BENCH: this.bench, ...env };
    writeAll(this.root, {
      '.gitignore': 'junit.xml\n',
      ...(hasMutants ? IN_JAVASCRIPT : IN_SHELL),
      'docs/architecture.md': '# Slugs\n\nSpaces become dashes.\n',
      '.harness/config.yaml': JSON.stringify({
        test_command: SUITE,
        test_selection_command: `${SUITE} {test}`,
        test_report: 'junit.xml',
        tests_dir: 'test/',
        source_dirs: ['src/'],
        architecture_docs: ['docs/architecture.md'],
        agent: { driver: 'command', command: ['sh', AGENT] },
        // The agent and the suite keep their logs outside the tree.
        sandbox: 'none',
        ...config,
      }),
      ...Object.fromEntries(storyIds(stories).map(storyFile)),
      ...files,
    });
    this.git('init', '--quiet', '--initial-branch=main');
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message', 'Add slugs');
  }

  git(...args) {
    return execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', maxBuffer: Infinity });
  }

  /** Its stdout. It throws unless the exit code is 0. */
  async cli(...args) {
    const options = { cwd: this.root, env: this.env, maxBuffer: Infinity };
    return (await promisify(execFile)(process.execPath, [BIN, ...args], options)).stdout;
  }

  /** The lines of `prompts` (each prompt's size), or of `commands` (each turn's stage, `suite` or `file`). */
  log(name) {
    const file = join(this.bench, name);
    return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  }

  count(command) {
    return this.log('commands').filter((line) => line === command).length;
  }

  state(id) {
    return JSON.parse(readFileSync(join(this.root, '.harness/runs', id, 'state.json'), 'utf8'));
  }
}

export class Scene {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-bench-')));
  home = join(this.folder, 'home');

  constructor(serverBinary, bin = BIN) {
    this.bin = bin;
    writeAll(this.folder, { '.gitconfig': '[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n' });
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      STORYRUN_HOME: this.home,
      STORYRUN_TEMPORAL_BIN: serverBinary,
      GIT_CONFIG_NOSYSTEM: '1',
    };
  }

  project(options = {}) {
    return new Project(this, options);
  }

  cli(...args) {
    return execFileSync(process.execPath, [this.bin, ...args], { env: this.env, encoding: 'utf8', stdio: 'pipe' });
  }

  up() {
    return JSON.parse(this.cli('up', '--json'));
  }

  async remove() {
    this.cli('down');
    await stopJobsUnder(join(this.home, 'runs'));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
