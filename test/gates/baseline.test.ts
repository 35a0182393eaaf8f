import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dependsOn } from '../../src/gates/trials/depends-on.js';
import { setUpWorktree } from '../../src/gates/trees/worktree.js';
import { tearDown } from '../../src/gates/trees/worktree.js';
import { tempDir } from '../support/repo.js';
import { FEATURE, REPORTING, SPACES, manifest, openGates, testFile } from './support.js';

const FAILING = { 'test/broken.test.js': testFile("test('is broken', () => assert.equal(slug('a'), 'b'));") };
const lines = (file) => readFileSync(file, 'utf8').trim().split('\n');

describe('the baseline', () => {
  it('shares a green result with the next run, unless the environment differs', async () => {
    const log = join(tempDir(), 'runs');
    const config = { test_command: `echo run >> ${log}; ${REPORTING} test/` };
    const first = await openGates({}, config);
    expect(await first.baseline()).toMatchObject({
      status: 'green',
      summary: 'The suite passes on the base (2 tests).',
    });
    await (await openGates({}, config, { repo: first.repo, run: 'second' })).baseline();
    expect(lines(log)).toHaveLength(1);
    await (await openGates({}, config, { repo: first.repo, run: 'third', env: { LOCALE: 'tr' } })).baseline();
    expect(lines(log)).toHaveLength(2);
  });

  it('never reuses a red result, and lets a red base through only when told to', async () => {
    const { baseline, notes } = await openGates(FAILING);
    expect(await baseline()).toMatchObject({ status: 'red', evidence: [expect.stringContaining('is broken')] });
    notes.length = 0;
    expect(await baseline(true)).toMatchObject({ status: 'green', evidence: [expect.stringContaining('is broken')] });
    expect(notes).toContain('Running the suite on the base (the code before any change)');
  });

  it.each([
    ['a missing program', { test_command: 'no-such-runner' }, /program that is missing/],
    ['a missing report', { test_command: 'true' }, /wrote no report at junit.xml/],
    ['a failing setup', { setup_command: 'exit 3' }, /setup command exited with code 3/],
  ])('is broken by %s, even when red is allowed', async (_, config, summary) => {
    const { baseline } = await openGates({}, config);
    expect(await baseline(true)).toMatchObject({ status: 'broken', summary: expect.stringMatching(summary) });
  });

  it('runs the suite under the verification runner', async () => {
    const config = { test_command: `no-such-${REPORTING} test/`, verification_runner: 'node' };
    expect((await (await openGates({}, config)).baseline()).status).toBe('green');
  });
});

describe('commit hooks', () => {
  it('are tried before the first turn', async () => {
    const { repo, baseline } = await openGates();
    repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q "^feat" "$1"\n' });
    const again = await openGates({}, {}, { repo, run: 'hooked' });
    expect(await again.baseline()).toMatchObject({ status: 'broken', summary: expect.stringMatching(/commit hook/) });
    repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q "^one" "$1"\n' });
    expect((await baseline()).status).toBe('green');
  });

  it('may format the candidate or reject it', async () => {
    const { repo } = await openGates();
    const hook =
      "#!/bin/sh\nif grep -q debugger src/slug.js; then echo 'No debugger'; exit 1; fi\necho '// formatted' >> src/slug.js; git add src\n";
    repo.write({ '.git/hooks/pre-commit': hook });
    const { commit, workspace } = await openGates({}, {}, { repo, run: 'hooked' });
    const formatted = await commit(FEATURE);
    expect(formatted.gate.status).toBe('green');
    expect(String(await workspace.readFile(formatted.commit, 'src/slug.js'))).toMatch(/normalize[^]*formatted/);
    const rejected = await commit({ 'src/slug.js': 'debugger;\n' });
    expect(rejected.gate).toMatchObject({ status: 'red', evidence: ['No debugger'] });
  });
});

it('sets the worktree up again only when a manifest changes, and tears it down', async () => {
  const log = join(tempDir(), 'setups');
  const config = { setup_command: `echo up >> ${log}`, teardown_command: `echo down >> ${log}`, copy_files: ['.env'] };
  const { repo, newContext, workspace, treeWith } = await openGates({}, config);
  repo.write({ '.env': 'KEY=1' });
  expect(await setUpWorktree(newContext(), repo.base, { fresh: true })).toEqual({ ok: true });
  expect(existsSync(join(workspace.worktreeDir, '.env'))).toBe(true);
  await setUpWorktree(newContext(), await treeWith(FEATURE));
  expect(lines(log)).toEqual(['up']);
  await setUpWorktree(newContext(), await treeWith({ 'package.json': manifest({}, { name: 'other' }) }));
  await tearDown(newContext());
  expect(lines(log)).toEqual(['up', 'up', 'down']);
});

it('tells an edit that the work depends on from one that it does not', async () => {
  const { repo, baseline, newContext, treeWith } = await openGates();
  await baseline();
  // Its facts are found again.
  writeFileSync(join(newContext().runDir, 'baseline.json'), '');
  const underscores = { 'src/slug.js': FEATURE['src/slug.js'].replace("'-'", "'_'") };
  const ask = async (work, edit) =>
    dependsOn(newContext(), {
      label: 'edit',
      base: repo.base,
      withEdits: await treeWith({ ...work, ...edit }),
      withoutEdits: await treeWith(work),
    });
  expect(await ask(underscores, { 'test/slug.test.js': testFile(SPACES.replace('a-b', 'a_b')) })).toBe(true);
  expect(await ask(FEATURE, { 'test/slug.test.js': testFile(SPACES) })).toBe(false);
});
