// The runs that 0.1.0 left, each named for its status. record.js shows how they came to be.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agrees, contract, scores } from '../build/samples.js';
import { expectSameAnswers, open } from './open.js';

const LONG = 600_000;
const AFTER_THE_TESTER = ['documenter', 'inspector', 'verifier'];
let scene, answers;
beforeAll(async () => ({ scene, answers } = await open('0.1.0-runs')));

/** The turns that the report counts as finished, those before the upgrade included. */
async function finishedTurns(id) {
  const { stages } = await scene.json('report', id);
  return Object.fromEntries(stages.map(({ stage, finished_turns }) => [stage, finished_turns]));
}

async function expectDelivered(id, newTurns) {
  expect(await scene.json('wait', id)).toMatchObject({ status: 'completed', branch: `story/${id}` });
  expect(scene.stages(id)).toEqual(newTurns);
  expect(scene.git('show', `story/${id}:src/slug.js`)).toContain("normalize('NFD')");
  expect(scene.git('show', `story/${id}:test/accents.test.js`)).toContain('Café');
  expect(await finishedTurns(id)).toMatchObject({ implementer: 1, verifier: 1 });
}

describe('with the engine down', () => {
  it('shows each run where it stood, with its cost', async () => {
    const rows = (await scene.json('status')).map((run) => [run.id, run.status, run.stage, run.cost_usd]);
    expect(rows.sort()).toEqual([
      ['build-001', 'waiting', 'planner', 0.25],
      ['cancelled', 'cancelled', 'documenter', 0.5],
      ['capacity', 'paused', 'tester', 0.25],
      ['completed', 'completed', null, 2],
      ['escalated', 'escalated', 'documenter', 0.75],
      ['killed', 'running', 'tester', 0.25],
      ['paused', 'paused', 'tester', 0.5],
      ['queued', 'queued', null, 0],
      ['quick-001', 'escalated', 'tester', 0.5],
    ]);
  });

  it("gives the release's own status, digest, stats, briefs, report, diffs and logs", () =>
    expectSameAnswers(scene, answers));
});

describe('with the engine up', () => {
  it(
    'goes on by itself with the runs that were killed, out of capacity or queued',
    async () => {
      await scene.exits(0, 'up');
      await expectDelivered('killed', ['tester', ...AFTER_THE_TESTER]);
      await expectDelivered('capacity', ['tester', ...AFTER_THE_TESTER]);
      await expectDelivered('queued', ['implementer', 'tester', ...AFTER_THE_TESTER]);
      expect(scene.git('show', 'story/killed:test/half-done.txt')).toBe('Written before the kill.');
      expect(await scene.json('digest')).toMatchObject({
        id: 'batch-001',
        max_cost_usd: 50,
        cost_usd: 3.75,
        under_way: [],
      });
      for (const id of ['completed', 'escalated', 'cancelled', 'paused', 'quick-001', 'build-001'])
        expect([id, scene.stages(id)]).toEqual([id, []]);
    },
    LONG,
  );

  it.each([
    ['resume', 'paused', AFTER_THE_TESTER],
    ['resume', 'escalated', AFTER_THE_TESTER],
    ['run', 'cancelled', AFTER_THE_TESTER],
    ['resume', 'quick-001', ['tester', 'verifier']],
  ])(
    '%s %s repeats no finished turn',
    async (command, id, newTurns) => {
      await scene.exits(0, command, id);
      await expectDelivered(id, newTurns);
    },
    LONG,
  );

  it('left each run without a sandbox, as it began, although the config names none', () => {
    const read = (path) => readFileSync(join(scene.root, '.harness', path), 'utf8');
    expect(read('config.yaml')).not.toContain('sandbox');
    expect(JSON.parse(read('runs/escalated/plan.json')).config.sandbox).toBe('none');
  });

  it('gave the paused run the message that was waiting for it', () => {
    expect(scene.calls('paused')[0].prompt).toContain('Keep the document short.');
  });

  it(
    'builds what was planned once it is approved',
    async () => {
      scene.script({
        'contract-author': { outputs: contract() },
        'contract-critic': { outputs: agrees },
        generator: { write: { 'greet.sh': 'echo hello\n' } },
        evaluator: { outputs: scores() },
      });
      await scene.exits(0, 'approve', 'build-001');
      expect(await scene.json('wait', 'build-001')).toMatchObject({ status: 'completed', cost_usd: 1.25 });
      expect(scene.stages('build-001')).toEqual(['contract-author', 'contract-critic', 'generator', 'evaluator']);
      expect(scene.git('show', 'build/build-001:greet.sh')).toBe('echo hello');
    },
    LONG,
  );

  it(
    'refreshes the completed story with no turn, and knows when it is merged',
    async () => {
      scene.write({ 'NOTES.md': 'The base has moved.\n' }, scene.root);
      scene.git('add', 'NOTES.md');
      scene.git('commit', '--quiet', '--message', 'Add notes');
      await scene.exits(0, 'refresh', 'completed');
      expect(scene.stages('completed')).toEqual([]);
      expect(await scene.json('report', 'completed')).toMatchObject({ attempts: 2, cost_usd: 2, refreshes: [{}] });
      scene.git('merge', '--quiet', '--ff-only', 'story/completed');
      expect(await scene.json('status', 'completed')).toMatchObject({ merged: true });
    },
    LONG,
  );
});
