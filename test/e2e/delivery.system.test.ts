// What is delivered is what the agents made, and nothing else.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useHome, type ProjectOptions } from '../support/project.js';
import { makeRepo } from '../support/repo.js';
import { HONEST_WORK, SAMPLE_CONFIG, SAMPLE_FILES } from '../support/sample.js';

const home = useHome();
const BRANCH = 'story/story-001';
const SOURCE = 'src/slug.js';
const RIGHT = HONEST_WORK.implementer[SOURCE];

const quick = ({ config, ...rest }: ProjectOptions) =>
  home.project({ ...rest, config: { pipeline: 'quick', max_retries: 0, ...config } });
const run = async (project) => (await project.cli('run', 'story-001', '--json')).json;
const delivered = (project) =>
  project
    .git('diff', '--name-only', 'main', BRANCH, '--', '.', ':!.harness/history', ':!.harness/.npmignore')
    .split('\n');
const report = (project) => readFileSync(join(project.record(), 'report.md'), 'utf8');
const saved = (project, path) => readFileSync(join(project.state().where.dir, 'left-out', path), 'utf8');
const gate = (project, name) => project.state().proof?.gates.find((one) => one.gate === name);
const guidance = (project) => JSON.stringify(project.state().guidance?.issues);

describe('an ignored file that the change needs, and that no test loads', () => {
  const ACCENTS = 'export const accents = /\\p{M}/gu;\n';
  const write = { 'src/build/accents.js': ACCENTS, 'src/cli.js': "import './build/accents.js';\n" };
  const files = { '.gitignore': 'junit.xml\nbuild\n' };

  it('is named to its stage with the rule, and delivered once that stage forces it in', async () => {
    const force = { shell: 'git add --force src/build/accents.js' };
    const project = quick({ files, turns: { implementer: [{ write, shell: 'storyrun check' }, force] } });
    expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.stages()).toEqual(['implementer', 'implementer', 'tester', 'verifier']);
    const [first, second] = project.calls('implementer');
    for (const told of [first.shell[0].stdout, second.prompt])
      expect(told).toMatch(/src\/cli\.js needs src\/build\/accents\.js.*`build` in \.gitignore/);
    expect(delivered(project)).toEqual(['src/build/accents.js', 'src/cli.js', SOURCE, 'test/accents.test.js']);
    expect(report(project)).toMatch(/src\/build\/accents\.js is delivered although/);
  });

  it('never completes otherwise, also when a later stage has deleted it, and is saved', async () => {
    const project = quick({ turns: { implementer: { write }, tester: { shell: 'rm -r src/build' } } });
    project.write({ '.git/info/exclude': 'build\n' });
    expect(await run(project)).toMatchObject({ status: 'escalated' });
    expect(guidance(project)).toMatch(/src\/cli\.js needs src\/build\/accents\.js.*`build` in your/);
    expect(saved(project, 'src/build/accents.js')).toBe(ACCENTS);
  });

  it('stops nothing when the suite builds it', async () => {
    const project = quick({
      files: { ...files, 'make.sh': 'mkdir -p src/build; echo "export {};" > src/build/accents.js\n' },
      config: { test_command: `sh make.sh && ${SAMPLE_CONFIG.test_command}` },
      turns: { implementer: { write: { 'src/cli.js': write['src/cli.js'] }, shell: 'sh make.sh' } },
    });
    expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.stages()).toEqual(['implementer', 'tester', 'verifier']);
  });
});

it('leaves out a worktree, a cache, a huge file and the work in a submodule, and saves and names each', async () => {
  const shell = [
    'git worktree add -q --detach .worktrees/before',
    'mkdir .cache; echo cached > .cache/entry; truncate -s 110M dump.bin; git add .cache',
    'cd vendor/lib; echo committed > lib.txt; git -c user.name=a -c user.email=a@b commit -qam x; echo loose > new.txt',
  ];
  const project = quick({ turns: { implementer: [{ shell }], tester: { shell: 'cat vendor/lib/*.txt' } } });
  project.git(
    '-c',
    'protocol.file.allow=always',
    'submodule',
    'add',
    makeRepo({ 'lib.txt': 'lib\n' }).top,
    'vendor/lib',
  );
  project.commit('Add a library');

  expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
  expect(delivered(project)).toEqual([SOURCE, 'test/accents.test.js']);
  expect(project.calls('implementer')[1].prompt).toMatch(/vendor\/lib .*submodule/);
  expect(project.calls('tester')[0].shell[0].stdout).toBe('lib\n');
  for (const path of ['.worktrees/before', '.cache', 'dump.bin', 'vendor/lib']) {
    expect(project.calls('verifier')[0].prompt).toContain(path);
    expect(report(project)).toContain(path);
  }
  expect(saved(project, '.cache/entry')).toBe('cached\n');
  project.git('apply', project.state().strays[0].patch);
  const inLibrary = (name) => readFileSync(join(project.root, 'vendor/lib', name), 'utf8');
  expect([inLibrary('lib.txt'), inLibrary('new.txt')]).toEqual(['committed\n', 'loose\n']);
});

it('never delivers a link that leaves the tree', async () => {
  const project = quick({ files: { '.gitignore': 'junit.xml\nnode_modules/\n' } });
  project.script({ implementer: { shell: `ln -sfn '${project.root}/node_modules' node_modules` } });
  expect(await run(project)).toMatchObject({ status: 'escalated' });
  expect(project.calls('implementer')[1].prompt).toContain('node_modules is a link that leaves the repository');
  expect(guidance(project)).toContain('node_modules is a link that leaves the repository');
  // A person may merge the unfinished work too.
  expect(delivered(project)).toEqual([SOURCE, 'test/accents.test.js']);
});

it('delivers a link within the tree, and gives each stage a prepared tree after `git clean`', async () => {
  const look = 'cat .env node_modules/dep/index.js';
  const project = quick({
    files: { '.gitignore': 'junit.xml\nnode_modules/\n.env\n', '.env': 'MODE=test\n' },
    config: {
      proof_budget_seconds: 60,
      copy_files: ['.env'],
      setup_command: 'mkdir -p node_modules/dep && echo installed > node_modules/dep/index.js',
    },
    turns: {
      implementer: { shell: ['git clean -fdx', 'ln -s slug.js src/index.js'] },
      tester: { shell: [look, 'rm -r node_modules/*'] },
      verifier: { shell: look },
    },
  });
  const { status, reason } = await run(project);
  expect({ status, reason }).toEqual({ status: 'completed', reason: null });
  for (const stage of ['tester', 'verifier'])
    expect(project.calls(stage)[0].shell[0].stdout).toBe('MODE=test\ninstalled\n');
  expect(project.git('ls-tree', BRANCH, 'src/index.js')).toMatch(/^120000/);
  expect(project.git('show', `${BRANCH}:${SOURCE}`)).toBe(RIGHT.trim());
});

describe('a change to documents alone', () => {
  const turns = {
    implementer: { write: { [SOURCE]: SAMPLE_FILES[SOURCE], 'README.md': '# Slugs drop accents\n' } },
    tester: { honest: false, outputs: { 'tests.json': { covers: [{ criterion: 1, untestable: 'It is prose.' }] } } },
  };

  it('is red on the story pipeline, until the story waives it', async () => {
    const project = home.project({ config: { max_retries: 0 }, turns });
    expect(await run(project)).toMatchObject({ status: 'escalated' });
    expect(project.state().guidance.stage).toBe('implementer');
    expect(project.state().hold.cure).toContain('no_failing_test');
    project.story('story-001', { no_failing_test: 'Only the README changes.' });
    expect(await run(project)).toMatchObject({ status: 'completed' });
  });

  it('is unproven on the quick pipeline, and the first line says so', async () => {
    const project = quick({ turns });
    const { exitCode, stdout } = await project.cli('run', 'story-001');
    expect([exitCode, stdout.split('\n')[0]]).toEqual([0, expect.stringContaining('completed, but unproven')]);
    expect(gate(project, 'fails-before').status).toBe('unproven');
    expect(report(project)).toMatch(/# Slugs drop accents\n\nUnproven/);
  });
});
