import { dollarsLeft } from '../../src/run/transitions/caps.js';
import { JUDGES, Simulator, WRITERS, fails, passes, play } from '../story/simulator.js';

const died = { ending: { kind: 'failed', message: 'It died.', resumable: false } };
const out = { ending: { kind: 'no-capacity', resetsAt: null, message: 'Out.' }, cost: 0 };
const isTurn = (stage) => (step) => step.stage === stage;

describe('a run', () => {
  it('goes through every stage once when nothing is wrong', () => {
    expect(play()).toMatchObject({
      status: 'completed',
      turns: [...WRITERS, ...JUDGES],
      delivered: 'commit of tree-3',
    });
  });

  it('goes back to the stage that the category names', () => {
    const { turns, state } = play({ verifier: [fails({ category: 'validation' })] });
    expect(turns.slice(5)).toEqual(['tester', ...JUDGES]);
    expect(state.attempt).toBe(2);
  });

  it('is not delivered beside a red gate, whatever the verdict says', () => {
    const run = play({ gates: [{ status: 'red' }, { status: 'red' }, { status: 'red' }] });
    expect(run).toMatchObject({ status: 'escalated', code: 'max_retries', delivered: undefined });
    expect(run.resume().run()).toMatchObject({ status: 'completed', state: { attempt: 4 } });
  });

  it('keeps its retries when the verifier says that they cannot help, or a stage is blocked', () => {
    const hopeless = play({ verifier: [fails({ unfinishable: 'The criteria conflict.' })] });
    const blocked = play({ tester: [{ 'blocked.json': { reason: 'No database.' } }] });
    expect([hopeless.code, blocked.code]).toEqual(['unfinishable', 'blocked']);
    expect([hopeless.state.used.retries, blocked.state.used.retries]).toEqual([0, 0]);
  });

  it('spends no retry on a verdict that asks only for a path which cannot be opened', () => {
    const verdict = fails({ issues: [], extend_scope: [{ path: 'deploy/a.sh', reason: 'Needed.' }] });
    const run = play({ verifier: [verdict] }, { config: { blocked_paths: ['deploy/'] } });
    expect(run).toMatchObject({ code: 'scope', state: { used: { retries: 0 } } });
  });

  it('counts reruns by stage, apart from retries', () => {
    expect(play({ implementer: [died], tester: [died, died] })).toMatchObject({
      status: 'completed',
      state: { attempt: 1 },
    });
    expect(play({ implementer: [died, died] }).code).toBe('max_reruns');
  });

  it('pays no agent on a red baseline', () => {
    expect(play({ baseline: [{ status: 'red' }] })).toMatchObject({ code: 'red_baseline', turns: [] });
  });

  it('ignores a step that has ended, and a second start', () => {
    const run = new Simulator().run(isTurn('tester'));
    const { steps } = run.state;
    run.send({ type: 'interrupted', step: 1, activeMs: 0 }).send({ type: 'start' });
    expect(run.state.steps).toEqual(steps);
  });
});

describe('a pause', () => {
  it('spends nothing, and the turn goes on in its own conversation', () => {
    const run = play({ implementer: [out] });
    expect(run).toMatchObject({ status: 'paused', code: 'capacity' });
    expect(run.send({ type: 'time-up' }).status).toBe('paused');
    run.now += 60_000;
    expect(run.send({ type: 'time-up' }).state.steps).toMatchObject([
      { resumes: { conversation: expect.any(String) } },
    ]);
    expect(run.run().state.used).toMatchObject({ retries: 0, reruns: { implementer: 0 } });
  });

  it('can be ended by a bare signal, which an escalation cannot', () => {
    expect(play({ implementer: [out] }).send({ type: 'wake' }).status).toBe('running');
    expect(play({ implementer: [died, died] }).send({ type: 'wake' }).status).toBe('escalated');
  });
});

describe('caps', () => {
  const config = { max_run_cost_usd: 2 };

  it("are renewed by a person's resume of a stopped run, and not by a pause", () => {
    const run = play({ tester: [out], documenter: [{ cost: 0 }] }, { config })
      .resume()
      .run();
    expect(run).toMatchObject({ code: 'max_run_cost_usd', turns: [...WRITERS, 'tester'] });
    expect(run.resume().run().turns.slice(4)).toEqual(JUDGES);
  });

  it.each([
    [undefined, false, 'max_run_cost_usd'],
    [undefined, true, undefined],
    ['none', false, undefined],
    [100, true, 'max_run_cost_usd'],
  ])('of %s dollars, with subscription %s, stop a costly run with %s', (max_run_cost_usd, subscription, code) => {
    const costly = { cost: 60, subscription };
    const run = play({ implementer: [costly], tester: [costly] }, { config: { max_run_cost_usd } });
    expect([run.code, run.turns.length]).toEqual([code, code ? 3 : 5]);
  });

  it("of the default bind a subscription's turn that may go into paid overage", () => {
    const left = (allow_overage) => dollarsLeft({ meteredUsd: 30 }, { allow_overage }, { subscription: true });
    expect([left(true), left(false)]).toEqual([70, undefined]);
  });

  it('count steps that run side by side once', () => {
    expect(play({ gates: [{ ms: 5000 }], inspector: [{ ms: 7000 }], verifier: [{ ms: 1000 }] }).state.activeMs).toBe(
      8000,
    );
  });
});

describe('a person', () => {
  it('is heard by the verifier, even when the message comes as it finishes', () => {
    const run = new Simulator().run(isTurn('verifier'));
    const [step] = run.state.steps;
    run.send({ type: 'steer', text: 'Mind the dashes.' });
    const outputs = { kind: 'valid', verdict: passes()['verdict.json'] };
    const report = { ending: { kind: 'finished' }, conversation: 'c', costUsd: 1 };
    run.send({ type: 'turn-ended', step: step.id, activeMs: 0, report, outputs, tree: 'tree', heard: 0, changes: [] });
    expect(run.state.steps).toMatchObject([{ stage: 'verifier', resumes: { conversation: 'c' } }]);
  });

  it('is heard by the verifier when the message comes between the verdict and the delivery', () => {
    const run = new Simulator({ verifier: [passes(), fails()] }).run(isTurn('verifier'));
    expect(run.send({ type: 'pause', now: false }).run().status).toBe('paused');
    run.send({ type: 'steer', text: 'Mind the dashes.' }).resume().run();
    expect(run.turns.slice(5)).toEqual(['verifier', ...WRITERS, ...JUDGES]);
    expect(run.status).toBe('completed');
  });

  it('who edits an escalated run has the edits judged before any stage is paid', () => {
    const script = { verifier: [fails()], prepare: [{}, { tree: 'theirs', edited: ['src/slug.js'] }] };
    const run = play(script, { config: { max_retries: 0 } })
      .resume()
      .run();
    expect(run.turns.slice(5)).toEqual(JUDGES);
    expect(run.delivered).toBe('commit of theirs');
  });

  it('can reopen only what is completed, and the new work goes on top of the delivery', () => {
    const reopen = { type: 'reopen', plan: 'p', note: 'More.' };
    expect(new Simulator().send(reopen).state.messages).toEqual([]);
    expect(play().send(reopen).state).toMatchObject({ completed: false, parent: 'commit of tree-3', attempt: 2 });
  });
});
