import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { readPipeline } from '../../src/project/pipelines/read.js';
import { stageOf } from '../../src/run/state/status.js';
import { dollarsLeft } from '../../src/run/transitions/caps.js';
import { settled } from '../../src/run/transitions/next.js';
import { rewound } from '../../src/run/transitions/rewind.js';
import { timeLeft } from '../../src/run/view/estimates.js';
import { storyFlow } from '../../src/story/flow.js';
import { JUDGES, Simulator, WRITERS, disputes, fails, finding, fix, passes, play, rules } from './simulator.js';

const SHIPPED = parse(readFileSync(new URL('../../pipelines/story.yaml', import.meta.url), 'utf8'));
const PAIR = ['tester', 'documenter'];
const died = { ending: { kind: 'failed', message: 'It died.', resumable: false } };
const out = { ending: { kind: 'no-capacity', resetsAt: null, message: 'Out.' }, cost: 0 };
const interrupted = { ending: { kind: 'interrupted' } };
const blocked = (reason = 'Which?') => ({ 'blocked.json': { reason } });

const otherOf = (stage) => PAIR.find((one) => one !== stage);
const count = (run, stage) => run.turns.filter((one) => one === stage).length;
const running = (run) => run.state.steps.map(({ kind, stage }) => (kind === 'turn' ? stage : kind));
/** A run whose tester and documenter are both at work. */
const atWork = (script = {}, settings = {}) => new Simulator(script, settings).run(({ stage }) => stage === 'tester');
function end(run, name, more = {}) {
  const step = run.state.steps.find(({ kind, stage }) => (kind === 'turn' ? stage : kind) === name);
  const outcome = more.type ? {} : run.outcomeOf(step);
  return run.send({ activeMs: 0, ...outcome, ...more, step: step.id });
}

describe('the documenter', () => {
  it("starts with the tester, from the implementer's work, and is joined when both have ended", () => {
    const run = atWork();
    expect(run.state.steps).toMatchObject([{ stage: 'tester' }, { stage: 'documenter', beside: true }]);
    expect(run.state.beside).toMatchObject({ start: 'tree-1', tree: 'tree-1' });
    end(run, 'documenter');
    expect([running(run), run.state.tree, run.state.beside.tree]).toEqual([['tester'], 'tree-1', 'tree-2']);
    expect(running(end(run, 'tester'))).toEqual(['join']);
    expect([running(end(run, 'join')), run.state.beside]).toEqual([['candidate'], undefined]);
  });

  it('works in the worktree when the pipeline has no `beside`, or the tester has no turn', () => {
    const stages = SHIPPED.stages.map(({ beside, ...stage }) => stage);
    expect(running(atWork({}, { pipeline: { stages } }))).toEqual(['tester']);
    const joins = (run) => run.lines.filter((line) => line.startsWith('Join')).length;
    expect(joins(play({}, { pipeline: { stages } }))).toBe(0);
    expect(joins(play({ verifier: [fails({ category: 'documentation' })] }))).toBe(1);
    expect(joins(play({ verifier: [fails()] }))).toBe(2);
  });

  it("counts no time that the tester's turn took too", () => {
    expect(play({ tester: [{ ms: 500 }], documenter: [{ ms: 300 }] }).state.activeMs).toBe(500);
    const turns = { tester: { ms: 500 }, documenter: { ms: 300 } };
    const usual = (way) => ({ forecast: { ms: 0 }, turns, commands: {}, way: { writers: PAIR, readers: [], ...way } });
    const left = (way) => timeLeft({ ...atWork().state, usual: usual(way) });
    expect([left({ together: [PAIR] }), left({})]).toEqual([500, 800]);
  });
});

describe.each(PAIR)('when the %s', (stage) => {
  it.each([
    ['dies', died, 'completed'],
    ['has no capacity', out, 'paused'],
    ['is blocked', blocked(), 'escalated'],
  ])('%s, only it has another turn, whichever ends first', (_what, turn, status) => {
    for (const first of PAIR) {
      const run = end(atWork({ [stage]: [turn] }), first).run();
      expect([run.status, stageOf(run.state)]).toEqual([status, status === 'completed' ? null : stage]);
      expect(run.resume().run().status).toBe('completed');
      expect([count(run, stage), count(run, otherOf(stage)), run.state.attempt]).toEqual([2, 1, 1]);
    }
  });

  it.each([
    { type: 'held-back', code: 'capacity', message: 'Out.', until: 2e6 },
    { type: 'broke', code: 'login', message: 'Log in.' },
  ])('is $type, the same step runs later in the same tree', (outcome) => {
    const run = atWork();
    const { id, beside } = run.state.steps.find((step) => step.stage === stage);
    end(run, stage, outcome).run().resume();
    expect(end(run, 'prepare').state.steps.map((step) => [step.id, step.beside])).toEqual([[id, beside]]);
    expect([run.run().status, run.turns.length]).toEqual(['completed', 5]);
  });

  it('disputes a point, the adjudicator waits for both, and no turn is repeated', () => {
    const script = { verifier: [fails()], [stage]: [{}, disputes(1)], adjudicator: [rules('overruled')] };
    expect(play(script).turns.slice(5)).toEqual([...WRITERS, 'adjudicator', ...JUDGES]);
  });

  it('reaches its half of the budget, it goes on alone with the rest', () => {
    const run = atWork(
      { [stage]: [{ ending: { kind: 'over-budget' }, cost: 4.5 }] },
      { config: { max_run_cost_usd: 10 } },
    );
    const allowed = () =>
      run.state.steps.map((step) => dollarsLeft(run.state.used, run.plan.config, { isShared: step.sharesBudget }));
    expect(allowed()).toEqual([4.5, 4.5]);
    end(end(run, stage), otherOf(stage));
    expect([running(run), allowed()]).toEqual([[stage], [3.5]]);
    expect(run.state.steps[0].resumes).toBeDefined();
  });

  it('cannot finish a pass, that is undone once both have ended', () => {
    const small = finding({ fix: fix({ paths: ['test/a.test.js', 'docs/architecture.md'] }) });
    for (const first of PAIR) {
      const run = new Simulator({ verifier: [passes({ findings: [small] })], [stage]: [{}, blocked()] });
      const { candidate } = run.run(() => run.state.pass).state.pass.passed;
      expect(running(run)).toEqual(PAIR);
      expect(end(run, first).run()).toMatchObject({ status: 'completed', delivered: candidate.commit });
      expect([run.turns.slice(5).sort(), run.state.beside]).toEqual([[...PAIR].sort(), undefined]);
    }
  });
});

describe('both', () => {
  it.each([{ type: 'pause', now: true }, { type: 'cancel' }])('go on together after $type', (request) => {
    const run = atWork({ tester: [interrupted], documenter: [interrupted] })
      .send(request)
      .run()
      .resume();
    expect(end(run, 'prepare').state.steps).toMatchObject([
      { stage: 'tester', resumes: {} },
      { stage: 'documenter', resumes: {}, beside: true },
    ]);
  });

  it('end their turns before a pause', () => {
    const run = atWork().send({ type: 'pause', now: false }).run();
    expect([run.status, run.turns]).toEqual(['paused', WRITERS]);
    expect(run.resume().run().turns).toEqual([...WRITERS, ...JUDGES]);
  });

  it('tell the person why they are blocked', () => {
    const { message, details } = play({ tester: [blocked('Which case?')], documenter: [blocked('Which page?')] }).state
      .hold;
    expect([message, details]).toEqual([
      expect.stringContaining('Which case?'),
      [expect.stringContaining('Which page?')],
    ]);
  });

  it('stop at the cap when each has spent its half', () => {
    const half = { ending: { kind: 'over-budget' }, cost: 4.5 };
    const run = play({ tester: [half], documenter: [half] }, { config: { max_run_cost_usd: 10 } });
    expect([run.code, run.turns]).toEqual(['max_run_cost_usd', WRITERS]);
  });

  it("hear a person's message, even the one that had finished", () => {
    const run = end(atWork({ tester: [interrupted] }), 'documenter').send({ type: 'steer', text: 'Name the locale.' });
    expect(end(run, 'tester').state.steps).toMatchObject([{ resumes: {} }, { resumes: {}, beside: true }]);
    expect(end(run, 'tester').state.heard).toBe(0);
    expect([run.run().status, count(run, 'documenter')]).toEqual(['completed', 2]);
  });

  it('run again under new numbers after a reset', () => {
    const run = atWork();
    const earlier = run.state;
    const { counter } = run.run().state;
    const { steps } = settled(rewound(earlier, run.state, true), run.plan, storyFlow);
    expect(steps.map(({ stage, id, beside }) => [stage, id > counter, beside])).toEqual([
      ['tester', true, undefined],
      ['documenter', true, true],
    ]);
  });
});

describe("the documenter's work", () => {
  const stray = (more) => ({ attempt: 1, paths: ['a'], reason: 'So.', tree: 't', outcome: 'handed-over', ...more });

  it.each([
    ['follows the code when the tester hands work back to the implementer', { owner: 'implementer' }, WRITERS],
    ['takes in an edit that the tester hands over to it', { owner: 'documenter' }, ['documenter']],
    ["stands when the tester's stray edit is only undone", { outcome: 'undone' }, []],
  ])('%s', (_what, fate, writers) => {
    const run = end(atWork(), 'tester', { strayed: true }).run(({ kind }) => kind === 'confine');
    end(run, 'confine', { type: 'confined', tree: 'confined', strays: [stray({ stage: 'tester', ...fate })] });
    expect([running(run), run.state.beside.tree]).toEqual([['join'], 'tree-3']);
    expect(run.run().turns).toEqual([...WRITERS, ...writers, ...JUDGES]);
  });

  it('is confined once it is joined, against what the tester left', () => {
    const run = atWork({ join: [{ strayed: true }] }).run(({ kind }) => kind === 'confine');
    expect(run.state).toMatchObject({ steps: [{ stage: 'documenter' }], stageStart: 'tree-2', tree: 'tree-3' });
  });

  it.each([
    ['is made again in the worktree where it conflicts', { owner: 'documenter' }, ['documenter']],
    ['stands where only a stray edit conflicts', { outcome: 'undone' }, ['candidate']],
  ])('%s', (_what, fate, next) => {
    const run = atWork({ join: [{ strays: [stray({ stage: 'documenter', ...fate })] }] }).run(
      ({ kind }) => kind === 'join',
    );
    expect([running(end(run, 'join')), run.state.steps[0].beside]).toEqual([next, undefined]);
    expect(run.lines).toContainEqual(expect.stringContaining("The documenter's edit to a was undone"));
  });

  it.each([
    [{ stage: 'tester' }, ['tester']],
    [{ stage: 'documenter' }, ['documenter']],
    [{ stage: 'implementer' }, WRITERS],
    [{ stage: 'verifier' }, []],
    [{ rework: true }, WRITERS],
  ])('is joined, and not lost, on a resume with %j', (request, writers) => {
    const run = play({ tester: [{ ...blocked(), isIdle: true }] }).resume(request);
    expect(run.run(({ kind }) => kind === 'join').state.beside.tree).toBe('tree-2');
    expect(run.run().turns.slice(3)).toEqual([...writers, ...JUDGES]);
  });

  it('is joined when a new plan has dropped the stage', () => {
    const run = play({ tester: [{ isIdle: true }], documenter: [blocked()] });
    run.plan.pipeline.stages = run.plan.pipeline.stages.filter(({ name }) => name !== 'documenter');
    expect(end(end(run.resume(), 'prepare'), 'join').state.tree).toBe('tree-2');
    expect(run.run().status).toBe('completed');
  });
});

it.each([
  [{ documenter: 'tester' }, undefined],
  [{ documenter: 'testr' }, /stages.*beside: there is no stage named "testr". Did you mean "tester"/],
  [{ documenter: 'documenter' }, /beside itself/],
  [{ documenter: 'implementer' }, /must be listed right after it/],
  [{ tester: 'documenter' }, /must be listed right after it/],
  [{ inspector: 'documenter' }, /inspector only reads/],
  [{ documenter: 'verifier' }, /verifier only reads/],
  [{ tester: 'implementer', documenter: 'tester' }, /only two stages work at once/],
])('checks `beside` of %j', (besides, error) => {
  const stages = SHIPPED.stages.map((stage) => ({ ...stage, beside: besides[stage.name] }));
  const { errors } = readPipeline(
    stringify({ ...SHIPPED, stages }),
    'own',
    stages.map(({ prompt }) => prompt),
  );
  expect(errors.map(({ message }) => message)).toEqual(error ? [expect.stringMatching(error)] : []);
});
