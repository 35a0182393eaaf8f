import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runGates } from '../../src/gates/run.js';
import { tearDown } from '../../src/gates/trees/worktree.js';
import { REPORTING, openGates, testFile } from './support.js';

const FEE = 'export function fee(n) {\n  if (n < 10) return 0;\n  return 5;\n}\n';
// Each run holds the same port for a while, so two that shared a network would fail.
const TESTS = `import { createServer } from 'node:net';
test('fees', async () => {
  await new Promise((done, fail) => {
    const server = createServer().on('error', fail).listen(47123, '127.0.0.1', () => setTimeout(() => server.close(done), 1500));
  });
  assert.deepEqual([1, 50].map(fee), [0, 5]);
});`;

it.each([
  ['auto', 2],
  ['none', 1],
])(
  'with the sandbox %s, tries mutants in %i of its clones, and finds the same when entered again',
  async (sandbox, used) => {
    const { repo, workspace, newContext, treeWith } = await openGates(
      { 'src/fee.js': 'export function fee(n) {\n}\n' },
      {
        sandbox,
        test_selection_command: `${REPORTING} {test}`,
        setup_command: 'echo $STORYRUN_TREE_ID',
        teardown_command: 'echo $STORYRUN_TREE_ID',
      },
    );
    const tree = await treeWith({ 'src/fee.js': FEE, 'test/fee.test.js': testFile(TESTS, 'fee', '../src/fee.js') });
    const commits = { base: repo.base, candidate: await workspace.commitTree(tree, repo.base, 'Add fees') };
    const settings = {
      gates: ['fails-before'],
      covers: [{ criterion: 1, files: ['test/fee.test.js'] }],
      removesTests: [],
    };
    const context = { ...newContext(), freeCores: () => 2 };
    const jobs = (pattern) => readdirSync(context.step.dir).filter((name) => pattern.test(name));
    const printedBy = (pattern) =>
      new Set(jobs(pattern).map((name) => readFileSync(join(context.step.dir, name, 'stdout'), 'utf8')));

    const proof = await runGates(context, commits, settings);
    expect(proof.criteria[0].status).toBe('proven');
    expect(proof.mutants.survived.map(({ to }) => to).sort()).toEqual(['n < 11', 'n <= 10']);
    const second = workspace.inClone(2).cloneDir;
    expect(readFileSync(join(second, 'src/fee.js'), 'utf8') === FEE ? 1 : 2).toBe(used);

    const started = jobs(/\.job$/);
    expect(await runGates({ ...context, freeCores: () => 1 }, commits, settings)).toEqual(proof);
    expect(jobs(/\.job$/)).toEqual(started);

    await tearDown(context);
    expect(printedBy(/setup\.1\.job$/).size).toBe(2);
    expect(printedBy(/teardown.*\.job$/)).toEqual(printedBy(/setup\.1\.job$/));
  },
  180_000,
);
