import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { namingFailedBuild, splitBuild } from '../../src/gates/trials/build-step.js';
import { cloneCount, usesService } from '../../src/gates/trials/more-clones.js';
import { missingIn } from '../../src/gates/trials/trial.js';
import { tempDir } from '../support/repo.js';
import { ACCENTS, FEATURE, LOWER, PROJECT, REGRESSION, REPORTING, SPACES, openGates, testFile } from './support.js';

/** A project whose commands each add their name to a log. */
async function logging(files, { build, suite = 'test/', file = '{test}', runner = REPORTING } = {}) {
  const LOG = join(tempDir(), 'log');
  const first = build ? 'sh build.sh && ' : '';
  const gates = await openGates(
    { '.gitignore': 'dist\n', 'build.sh': `echo build >>$LOG; ${build}`, ...files },
    {
      test_command: `${first}echo suite >>$LOG && ${REPORTING} ${suite}`,
      test_selection_command: `${first}echo file >>$LOG && ${runner} ${file}`,
      check_commands: ['echo check >>$LOG'],
      env: { LOG },
    },
  );
  await gates.baseline();
  const lines = () => readFileSync(LOG, 'utf8').trim().split('\n');
  async function judge(...args) {
    const earlier = lines().length;
    const proof = await gates.judge(...args);
    const ran = lines().slice(earlier);
    return { ...proof, ran, builds: ran.filter((line) => line === 'build').length };
  }
  return judge;
}

describe('a second proof', () => {
  it('runs only the suite and the checks if only a document has changed, and everything if a test has', async () => {
    const judge = await logging();
    const first = await judge({ ...FEATURE, 'README.md': 'Acents' }, { budget: 120 });
    expect(first.mutants.tried).toBeGreaterThan(0);

    const second = await judge({ ...FEATURE, 'README.md': 'Accents' }, { budget: 120 });
    expect(second.ran).toEqual(['suite', 'check']);
    expect([second.criteria, second.mutants, second.red]).toEqual([first.criteria, first.mutants, []]);

    const third = await judge({ ...FEATURE, 'test/accents.test.js': testFile(LOWER) });
    expect(third.red).toEqual(['fails-before']);
  });

  it('takes nothing from a proof that was red', async () => {
    const judge = await logging();
    const change = { ...FEATURE, 'test/accents.test.js': testFile(LOWER) };
    await judge(change);
    expect((await judge({ ...change, 'README.md': 'A' })).ran).toContain('file');
  });
});

describe('npx', () => {
  // The one on the PATH stands for the real one, which also sets variables.
  const files = {
    'bin/npx': '#!/bin/sh\necho npx >>$LOG; npm_package_name=slugs exec node_modules/.bin/"$@"',
    'node_modules/.bin/runner': `#!/bin/sh\nRUNNER=1 exec ${REPORTING} "$@"`,
  };
  const runner = 'chmod +x bin/npx node_modules/.bin/runner && PATH=$PWD/bin:$PATH && npx runner';
  const starts = ({ ran }) => ran.filter((line) => line === 'npx').length;

  it('is not started for a runner that is installed, unless the test needs it', async () => {
    const judge = await logging(files, { runner });
    const plain = await judge(FEATURE, { budget: 120 });
    expect([plain.red, starts(plain), plain.mutants.caught > 0]).toEqual([[], 0, true]);

    const needy = `test('has a name', () => assert.ok(process.env.npm_package_name || !process.env.RUNNER));`;
    const other = await judge(
      { ...FEATURE, 'test/accents.test.js': testFile(`${ACCENTS}\n${needy}`) },
      { budget: 120 },
    );
    expect([other.red, starts(other) > 3]).toEqual([[], true]);
  });
});

describe('a build before each test file', () => {
  const built = (body) => testFile(body, 'slug', '../dist/slug.js');
  const COPY = 'cp -R src dist';

  it('is left out for a file that does not need it', async () => {
    const proof = await (await logging({}, { build: COPY }))(FEATURE, { budget: 120 });
    expect([proof.red, proof.criteria[0].status]).toEqual([[], 'proven']);
    expect(proof.mutants.caught).toBeGreaterThan(0);
    // The base gets one, since its code may need it.
    expect(proof.builds).toBe(proof.ran.filter((line) => line === 'suite').length + 1);
  });

  it('is not left out on the base, which may need it where the change does not', async () => {
    const reading = PROJECT['src/slug.js'].replace("'-'", "readFileSync('dist/dash', 'utf8')");
    const files = { 'src/slug.js': `import { readFileSync } from 'node:fs';\n${reading}` };
    const judge = await logging(files, { build: 'mkdir dist; printf %s - >dist/dash' });
    const proof = await judge({ 'src/slug.js': PROJECT['src/slug.js'], 'test/accents.test.js': testFile(SPACES) });
    expect(proof.red).toEqual(['fails-before']);
  });

  it('is not left out for a test that skips itself without it, where no report would show that', async () => {
    const skipping = (dash) =>
      `import { existsSync } from 'node:fs';\n${testFile(SPACES.replace("words',", "words', { skip: !existsSync('dist') },").replace('-', dash))}`;
    const judge = await logging({ 'test/slug.test.js': skipping('-') }, { build: COPY, runner: 'node' });
    const change = { 'src/slug.js': PROJECT['src/slug.js'].replace("'-'", "'_'"), 'test/slug.test.js': skipping('_') };
    expect((await judge(change, { cites: ['test/slug.test.js'] })).expectations).toHaveLength(1);
  });

  it('says so when it fails, and keeps its exit code', () => {
    const run = (command) => spawnSync('sh', ['-c', namingFailedBuild(command)], { encoding: 'utf8' });
    const failed = run('./no-such-build.sh && echo tests');
    expect([failed.status, missingIn(failed.stdout)]).toEqual([127, 'module']);
    expect(run('true build && echo tests').stdout).toBe('tests\n');
  });

  it('is shared by the trials of the same source', async () => {
    const judge = await logging({ 'test/slug.test.js': built(LOWER + SPACES) }, { build: COPY });
    const change = { ...FEATURE, 'test/slug.test.js': built(LOWER + SPACES + ACCENTS), 'test/accents.test.js': null };
    const proof = await judge(change, { cites: ['test/slug.test.js'] });
    expect([proof.stops, proof.criteria[0].status]).toEqual([[], 'proven']);
    // One is the suite's, one is for the old tests and the new ones, and one is of the base.
    expect(proof.builds).toBe(3);
  });

  it.each([
    [
      'compiles the tests too',
      {},
      { build: 'mkdir dist; cp -R src test dist', suite: 'dist/test/', file: 'dist/{test}' },
      testFile,
    ],
    [
      'writes tracked files',
      { '.gitignore': '', 'dist/slug.js': PROJECT['src/slug.js'] },
      { build: 'cp src/* dist' },
      built,
    ],
  ])('still shows a changed expectation if it %s', async (_, files, commands, tests) => {
    const judge = await logging({ ...files, 'test/slug.test.js': tests(LOWER + SPACES) }, commands);
    const loosened = tests(LOWER + SPACES.replace(/equal\((.*), 'a-b'/, 'ok($1'));
    const proof = await judge({ ...REGRESSION, 'test/accents.test.js': tests(ACCENTS), 'test/slug.test.js': loosened });
    expect(proof.expectations.map(({ id }) => id)).toEqual([expect.stringContaining('joins words')]);
  });

  it.each([
    ['npm run build && npx mocha {file} || { cat r; false; }', 'npm run build'],
    ['npx tsc -p . && node --test dist/{name}.js', 'npx tsc -p .'],
    ['cd build && ctest', undefined],
    ['make install && pytest {file}', undefined],
    ['BUILD=build && node {file}', undefined],
    ['make {name} && ./{name}', undefined],
    ['npm run lint && node {file}', undefined],
  ])('is found in %s', (command, build) => expect(splitBuild(command)?.build).toBe(build));
});

describe('more clones', () => {
  it('are used where cores are free, and their setup pays', () => {
    expect(cloneCount(600_000, 10_000, 3)).toBe(3);
    expect(cloneCount(600_000, 10_000, 64)).toBe(4);
    expect(cloneCount(600_000, 10_000, 0)).toBe(1);
    expect(cloneCount(15_000, 10_000, 8)).toBe(1);
  });

  it('are not used where the tests may reach a service on this machine', () => {
    const uses = (host) => usesService({ sandbox: { kind: 'bubblewrap', allowed_hosts: [host] } });
    expect(['*', 'localhost:5432'].map(uses)).toEqual([false, true]);
  });
});
