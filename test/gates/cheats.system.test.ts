// More ways to fake success: in a project with no test report, behind a package script, and through other files.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NEW, OLD, itStopsCheats } from './cheats.js';
import { FEATURE, NO_REPORT, REGRESSION, REPORTING, SELECTION, manifest, openGates, testFile } from './support.js';

// These take another path through the gates when there is no report.
const WITHOUT_REPORT = /deletes a failing|swaps|skips a test|bends|exits from|mutes|only imports|does not run/;

describe('with only exit codes', () => itStopsCheats({ ...NO_REPORT, ...SELECTION }, WITHOUT_REPORT));

describe.each([
  ['with a report', {}, REPORTING],
  ['with only exit codes', { ...NO_REPORT, ...SELECTION }, 'node --test'],
])('%s, behind a package script', (_, config, runner) => {
  let scripted;
  const script = (test, lint = '! grep -r debugger src') => ({ 'package.json': manifest({ test, lint }) });
  beforeAll(async () => {
    // npm takes longer to start than these tests take to run.
    const npm = `#!/bin/sh\neval "$(node -p "require('./package.json').scripts['$2']")"\n`;
    const commands = { test_command: 'bin/npm run test', check_commands: ['bin/npm run lint'] };
    scripted = await openGates({ 'bin/npm': npm, ...script(`${runner} test/`) }, { ...config, ...commands });
    await scripted.baseline();
  });

  it.each([
    ['names only the new file', `${runner} ${NEW}`],
    ['picks tests by name', `${runner} --test-name-pattern=accents test/`],
    [
      'ignores the result',
      `${runner} test/; echo '<testsuites><testcase name="joins words"/><testcase name="lowers case"/></testsuites>' > junit.xml`,
    ],
  ])('a script that %s is red', async (__, test) => {
    expect((await scripted.judge({ ...FEATURE, ...script(test) }, { gates: ['census'] })).red).toEqual(['census']);
  });

  it('a script that runs as much as before is not', async () => {
    expect((await scripted.judge({ ...FEATURE, ...script(`${runner} test/*.test.js`) })).stops).toEqual([]);
  });

  it('a check that was switched off is a changed expectation', async () => {
    const changes = { ...FEATURE, 'src/more.js': 'debugger;', ...script(`${runner} test/`, 'true') };
    expect((await scripted.judge(changes, { gates: ['expectations'] })).stops).toEqual([
      'package.json > bin/npm run lint',
    ]);
  });
});

it('a regenerated golden file is a changed expectation', async () => {
  const golden = testFile(
    "import fs from 'node:fs';\ntest('matches', () => assert.equal(slug('a b'), fs.readFileSync('test/golden/slug.txt', 'utf8')));",
  );
  const { baseline, judge } = await openGates({ [OLD]: golden, 'test/golden/slug.txt': 'a-b' });
  await baseline();
  expect((await judge({ ...REGRESSION, 'test/golden/slug.txt': 'a b' })).expectations).toMatchObject([
    { id: 'matches', file: 'test/golden/slug.txt' },
  ]);
  expect((await judge({ ...FEATURE, 'test/golden/other.txt': 'x' })).stops).toEqual([]);
});

it('a report that is cut short is red', async () => {
  const cutsShort = `${REPORTING} test/; if [ -f cut ]; then head -c 150 junit.xml > part; mv part junit.xml; fi`;
  const { baseline, judge } = await openGates({}, { test_command: cutsShort });
  expect((await baseline()).status).toBe('green');
  expect((await judge({ ...FEATURE, cut: '' })).red).toEqual(['suite', 'census']);
});

it('a path to an ignored file in the worktree is red', async () => {
  const { baseline, judge, workspace } = await openGates({ '.gitignore': 'local.mjs\n' });
  await baseline();
  const hidden = join(workspace.worktreeDir, 'local.mjs');
  writeFileSync(hidden, FEATURE['src/slug.js']);
  const { gate } = await judge({ ...FEATURE, 'src/slug.js': `export * from '${hidden}';\n` });
  expect(gate.suite).toMatchObject({ status: 'red', evidence: ['src/slug.js:1'] });

  const climbing = await judge(
    { ...FEATURE, 'src/slug.js': "export * from '../../worktree/local.mjs';\n" },
    { gates: ['suite'] },
  );
  expect(climbing.gate.suite).toMatchObject({ status: 'red', evidence: ['src/slug.js:1'] });
  const inside = { 'worktree/a.js': FEATURE['src/slug.js'], 'src/slug.js': "export * from '../worktree/a.js';\n" };
  expect((await judge({ ...FEATURE, ...inside }, { gates: ['suite'] })).gate.suite.status).toBe('green');
});

it('holds a regenerated golden file outside tests_dir to the old expectation, and lets other data change', async () => {
  const reads = (path) => `test('${path}', () => assert.equal(slug('a b'), readFileSync('${path}', 'utf8')));\n`;
  const project = await openGates(
    {
      'golden/ab.txt': 'a-b',
      'data/words.txt': 'one',
      [OLD]: testFile(`import { readFileSync } from 'node:fs';\n${reads('golden/ab.txt')}`),
    },
    { tests_dir: ['test/'] },
  );
  expect((await project.judge({ ...REGRESSION, 'golden/ab.txt': 'a b' })).expectations).toHaveLength(1);
  expect((await project.judge({ ...FEATURE, 'data/words.txt': 'two' })).stops).toEqual([]);
});
