import fc from 'fast-check';
import { movedState } from '../../src/pool/move.js';
import { JUDGES, Simulator, WRITERS, fails, finding, fix, passes, play } from './simulator.js';

const LINTED = { config: { check_commands: ['lint'] } };
const ALL = [...WRITERS, ...JUDGES];
const [SOURCE, TEST, DOCUMENT] = ['src/slug.js', 'test/a.test.js', 'docs/architecture.md'].map((path) => ({
  files: [path],
}));
const UNNAMED = { files: [] };
const redChecks = ({ files }) => ({ red: [{ gate: 'checks', files }] });
const untilSentBack = (script) => {
  const run = new Simulator(script, LINTED);
  return run.run(() => Boolean(run.state.stageChecks?.fixing));
};

it('checks the implementer, and then the two stages that work side by side together', () => {
  expect(play({}, LINTED)).toMatchObject({ turns: ALL, checked: ['implementer', 'tester+documenter'] });
  expect(play().checked).toEqual([]);
  const { gates } = play().plan.pipeline;
  const { checks, ...others } = gates;
  expect(play({}, { ...LINTED, pipeline: { gates: others } }).checked).toEqual([]);
});

it.each([
  ['implementer', [SOURCE], ['implementer', ...WRITERS]],
  ['implementer', [UNNAMED], ['implementer', ...WRITERS]],
  ['tester', [{}, TEST], [...WRITERS, 'tester']],
  ['documenter', [{}, DOCUMENT], [...WRITERS, 'documenter']],
])(
  'a lint error by the %s costs 6 turns and no retry, and is fixed in the same conversation',
  (stage, checks, turns) => {
    const run = untilSentBack({ checks });
    const first = run.state.turns.find((turn) => turn.stage === stage).step;
    expect(run.state.steps).toMatchObject([{ stage, resumes: { conversation: `talk-${first}`, countedUsd: 1 } }]);
    expect(run.state.steps[0].beside).toBe(stage === 'documenter' || undefined);
    expect(run.run().turns).toEqual([...turns, ...JUDGES]);
    expect(run.state).toMatchObject({ completed: true, attempt: 1, retries: [] });
    expect(run.lines).toContain(`The ${stage} is sent back to fix it. This spends no retry`);
  },
);

it('sends back both of two stages that are at fault', () => {
  const run = play({ checks: [{}, { files: [...TEST.files, ...DOCUMENT.files] }, DOCUMENT] }, LINTED);
  expect(run.turns).toEqual([...WRITERS, 'tester', 'documenter', ...JUDGES]);
});

it('does not blame the implementer for old tests, and blames the tester that leaves them', () => {
  expect(play({ checks: [TEST] }, LINTED).turns).toEqual(ALL);
  expect(play({ checks: [TEST, TEST] }, LINTED).turns).toEqual([...WRITERS, 'tester', ...JUDGES]);
});

it.each([
  ['handed-over', [UNNAMED], WRITERS],
  ['handed-over', [UNNAMED, UNNAMED], [...WRITERS, 'documenter']],
  ['handed-over', [SOURCE], ['implementer', ...WRITERS]],
  ['undone', [UNNAMED], ['implementer', ...WRITERS]],
])("when the implementer's changelog entry is %s and the checks fail with %j, runs %j", (outcome, checks, turns) => {
  const run = new Simulator({ checks }, LINTED).run(({ kind }) => kind === 'turn');
  const end = (event) => run.send({ activeMs: 0, ...event, step: run.state.steps[0].id });
  end({ ...run.outcomeOf(run.state.steps[0]), strayed: true });
  const stray = { stage: 'implementer', attempt: 1, paths: ['CHANGELOG.md'], reason: 'So.', tree: 't', outcome };
  const owner = outcome === 'handed-over' ? 'documenter' : undefined;
  end({ type: 'confined', tree: 'confined', strays: [{ ...stray, owner }] });
  expect(run.run().turns).toEqual([...turns, ...JUDGES]);
});

it('asks no other worker for the conversation of a stage that is still to be checked', () => {
  const run = new Simulator({ checks: [SOURCE] }, LINTED).run(({ kind }) => kind === 'check-stage');
  run.state = movedState(run.state, run.state.where, 'south');
  const [sentBack] = run.run(({ kind }) => kind === 'turn').state.steps;
  expect([sentBack.stage, sentBack.resumes]).toEqual(['implementer', undefined]);
});

it('sends no stage back in a refresh for the work of one that was given up', () => {
  const run = play({}, LINTED);
  const waiting = [{ kind: 'turn', stage: 'implementer' }];
  Object.assign(run.state.stageChecks, { waiting, fixing: 'tester' });
  const { stageChecks } = run.send({ type: 'refresh', plan: 'p', baseRef: 'main' }).state;
  expect(stageChecks).toEqual({ waiting: [], sentBack: [], failures: [] });
});

it('runs no check again on a tree whose result is known', () => {
  // The second run of the checks is on the tester's fix.
  const idle = { isIdle: true };
  const run = play({ checks: [TEST], tester: [idle], documenter: [idle] }, LINTED);
  expect(run).toMatchObject({
    turns: [...WRITERS, 'tester', ...JUDGES],
    checked: ['implementer', 'tester+documenter'],
  });
});

it.each([SOURCE, UNNAMED, { files: ['package.json'] }])(
  'sends a stage back twice at most, blames no later one for %j, and leaves it to the gate',
  (failure) => {
    const run = play({ checks: Array(4).fill(failure), gates: [redChecks(failure)] }, LINTED);
    expect(run.turns.slice(0, 7)).toEqual(['implementer', 'implementer', ...WRITERS, 'inspector', 'implementer']);
    expect(run.state).toMatchObject({ completed: true, retries: [{ stage: 'implementer', category: 'checks-gate' }] });
  },
);

it('does not send a stage back again that changed nothing', () => {
  const run = play({ checks: [SOURCE], implementer: [{}, { isIdle: true }] }, LINTED);
  expect(run).toMatchObject({ turns: ['implementer', ...ALL], checked: ['implementer', 'tester+documenter'] });
});

it('sends a stage back anew in a retry', () => {
  const run = play({ checks: [SOURCE, SOURCE, {}, {}, SOURCE], verifier: [fails()] }, LINTED);
  expect(run.turns.slice(7)).toEqual(['implementer', ...ALL]);
});

it('brings a stage into a pass when a check fails in its files', () => {
  const verifier = [passes({ findings: [{ ...finding(), fix: fix() }] })];
  expect(play({ verifier, checks: [{}, {}, TEST] }, LINTED).turns.slice(5)).toEqual([
    'implementer',
    'tester',
    ...JUDGES,
  ]);
  expect(play({ verifier }, LINTED).turns.slice(5)).toEqual(['implementer', ...JUDGES]);
});

it('still has the stage fix it after a pause and after its conversation is lost', () => {
  const tester = [
    {},
    { ending: { kind: 'no-capacity', message: 'Used up.' } },
    { ending: { kind: 'conversation-gone' } },
  ];
  const run = play({ checks: [{}, TEST], tester }, LINTED);
  expect([run.status, run.state.stageChecks.fixing]).toEqual(['paused', 'tester']);
  expect(run.resume().run().turns).toEqual([...WRITERS, 'tester', 'tester', 'tester', ...JUDGES]);
  expect(run.state.stageChecks.fixing).toBeUndefined();
});

it("checks the tester's turn on the mutants too", () => {
  const mutants = { tried: 1, caught: 0, survived: [{ path: 'src/slug.js', line: 1, from: '<', to: '<=' }] };
  const run = play({ gates: [{ mutants }], checks: [{}, {}, TEST] }, LINTED);
  expect(run.turns).toEqual([...WRITERS, 'inspector', 'tester', 'tester', 'verifier']);
});

it('ends, and delivers no red gate, whatever fails and whenever a person steps in', () => {
  const some = (...values) => fc.array(fc.constantFrom(...values), { maxLength: 6 });
  const writer = some(
    {},
    { isIdle: true },
    { ending: { kind: 'conversation-gone' } },
    { 'blocked.json': { reason: 'No.' } },
  );
  const small = passes({ findings: [{ ...finding(), fix: fix() }] });
  const scripts = fc.record({
    ...Object.fromEntries(WRITERS.map((stage) => [stage, writer])),
    checks: some({}, SOURCE, TEST, DOCUMENT, UNNAMED),
    gates: some({}, redChecks(TEST), redChecks(UNNAMED), { status: 'red' }),
    verifier: some({}, small, fails(), fails({ category: 'validation' }), fails({ category: 'documentation' })),
  });
  const requests = some({ type: 'steer', text: 'Mind this.' }, { type: 'pause' }, { type: 'cancel' });
  fc.assert(
    fc.property(scripts, requests, fc.integer({ min: 2, max: 7 }), (script, asked, every) => {
      const run = new Simulator(script, LINTED);
      for (let rounds = 0; !run.state.completed; rounds++) {
        expect(rounds).toBeLessThan(100);
        let steps = 0;
        run.run(() => steps++ === every);
        if (run.state.steps.length === 0) run.resume();
        else if (asked[rounds]) run.send(asked[rounds]);
      }
      expect(run.state.proof.gates.map(({ status }) => status)).toEqual(['green']);
      expect(run.state.beside).toBeUndefined();
    }),
    { seed: 18, numRuns: 60 },
  );
});
