import { ApplicationFailure, Context } from '@temporalio/activity';
import { MAX_FAULTS } from '../../src/activities/run-step.js';
import { UserError } from '../../src/platform/errors.js';
import { JUDGES, WRITERS, fails, finding, finds, passes } from '../story/simulator.js';
import { until } from '../support/project.js';
import { fakeRun, replay, restartWorker, stranger, valueOf } from './fake-worker.js';

const ALL = [...WRITERS, ...JUDGES];
const dies = { ending: { kind: 'failed', message: 'Out of cheese.' } };
const noCapacity = { ending: { kind: 'no-capacity', message: 'No capacity.' } };
const blocked = { 'blocked.json': { reason: 'Which alphabet?' } };

async function completed(run) {
  await run.start();
  expect(await run.handle.result()).toMatchObject({ status: 'completed' });
  return run;
}

/** Every payload in a history, as text. */
function payloadsIn(value) {
  if (value?.metadata && value.data) return [Buffer.from(value.data).toString()];
  return value && typeof value === 'object' && !ArrayBuffer.isView(value)
    ? Object.values(value).flatMap(payloadsIn)
    : [];
}

describe('the way of a story', () => {
  it('has an activity named for each piece of work, and gives the branch', async () => {
    const run = await fakeRun().start();
    expect(await run.handle.result()).toEqual({
      status: 'completed',
      branch: 'story/story-001',
      commit: expect.stringMatching(/^commit of tree-\d$/),
    });
    const [started] = await run.events();
    expect(valueOf(started.workflowExecutionStartedEventAttributes.input.payloads[0])).toEqual({
      story: 'story-001',
      project: 'slugs',
    });
    expect((await run.activities()).map(({ type }) => type)).toEqual([
      ...['prepareWorktree', 'checkBase', 'runImplementer', 'runTester', 'runDocumenter', 'joinEdits'],
      ...['makeCandidate', 'runGates', 'runInspector', 'runVerifier', 'deliver'],
    ]);
    expect(run.loads).toBe(1);
  });

  it.each(['tester', 'documenter'])(
    'starts both reruns together when the %s is the last of two to die',
    async (last) => {
      const run = fakeRun({ tester: [dies], documenter: [dies] });
      const begun = [];
      run.beforeStep = async ({ kind, stage, situation }) => {
        if (kind !== 'turn' || !['tester', 'documenter'].includes(stage)) return;
        begun.push(stage);
        await until('the other turn', () => begun.length >= (situation ? 4 : 2));
        if (stage === last && !situation) await until('the other to die', () => run.snapshot.steps.length === 1);
      };
      expect((await completed(run)).turns).toEqual(['implementer', 'tester', 'tester', 'documenter', ...ALL.slice(2)]);
      expect(begun).toHaveLength(4);
    },
  );

  it('proves beside inspecting', async () => {
    const run = fakeRun();
    run.beforeStep = async ({ kind }) => {
      if (kind === 'gates') await until('the inspection', () => run.turns.includes('inspector'));
    };
    expect((await completed(run)).turns).toEqual(ALL);
  });

  it('goes back to the stage that a failed verdict names, and shows the verdict without its words', async () => {
    const verifier = ['implementation', 'validation', 'documentation'].map((category) => fails({ category }));
    const run = await completed(fakeRun({ verifier }, { config: { max_retries: 3 } }));
    expect(run.turns).toEqual([...ALL, ...ALL, 'tester', ...JUDGES, 'documenter', 'verifier']);
    const verdicts = (await run.activities()).filter(({ type }) => type === 'runVerifier').map(({ result }) => result);
    expect(verdicts).toMatchObject([
      { outcome: 'failed', category: 'implementation', cost_usd: 1 },
      { outcome: 'failed', category: 'validation' },
      { outcome: 'failed', category: 'documentation' },
      { outcome: 'passed' },
    ]);
    const history = payloadsIn(await run.events()).join();
    expect(history).toContain('validation');
    expect(JSON.stringify(run.snapshot)).toMatch(/It is wrong|Seen\./);
    expect(history).not.toMatch(/It is wrong|Seen\./);
  });

  it('delivers no red gate on a passed verdict, and saves the work for a person', async () => {
    const run = await fakeRun({ gates: [{ status: 'red' }] }, { config: { max_retries: 0 } }).start();
    await run.holds('max_retries');
    const activities = await run.activities();
    expect(activities.find(({ type }) => type === 'runGates').result).toMatchObject({
      outcome: 'red',
      gates: { suite: 'red' },
    });
    expect(activities.slice(-2).map(({ type }) => type)).toEqual(['runVerifier', 'saveWork']);
    expect(await run.handle.query('status')).toMatchObject({ status: 'escalated', needs_person: true, cost_usd: 5 });
  });

  it('escalates at once, with its retries intact, when more attempts cannot help', async () => {
    const run = await fakeRun({ verifier: [fails({ unfinishable: 'The criteria contradict each other.' })] }).start();
    await run.holds('unfinishable');
    expect([run.turns, run.snapshot.used.retries]).toEqual([ALL, 0]);
  });

  it('continues as new when its history is long, and repeats nothing', async () => {
    const run = await fakeRun({ verifier: [fails(), fails()] }).start({ maxHistory: 20 });
    expect(await run.handle.result()).toMatchObject({ status: 'completed' });
    expect([run.turns, run.loads]).toEqual([[...ALL, ...ALL, ...ALL], 3]);
  });

  it('comes to rest on hold, however short a history its input asks for', async () => {
    const run = await fakeRun({ tester: [noCapacity] }).start({ maxHistory: 0 });
    await until('the timer', async () => (await run.events()).some((event) => event.timerStartedEventAttributes));
    expect(run.loads).toBe(2);
  });

  it('keeps every payload far under 64 KB with 200 criteria and 50 findings', async () => {
    const numbers = (length) => Array.from({ length }, (_, at) => at + 1);
    const words = 'A long and particular sentence. '.repeat(20);
    const script = {
      tester: [
        { 'tests.json': { covers: numbers(200).map((criterion) => ({ criterion, files: ['test/a.test.js'] })) } },
      ],
      inspector: [finds(...numbers(50).map((at) => finding({ about: 'existing', title: `Fault ${at}`, body: words })))],
      verifier: [passes({ criteria: numbers(200).map((criterion) => ({ criterion, met: true, evidence: words })) })],
    };
    const story = { acceptance_criteria: numbers(200).map((at) => `${at}: ${words}`) };
    const run = await completed(fakeRun(script, { story }));
    expect([run.snapshot.ledger.length, run.snapshot.verdict.criteria.length]).toEqual([50, 200]);
    expect(JSON.stringify(run.snapshot).length).toBeGreaterThan(64_000);
    expect(Math.max(...payloadsIn(await run.events()).map((text) => text.length))).toBeLessThan(4000);
  });
});

describe('retries', () => {
  const named = async (run, name) => (await run.activities()).filter(({ type }) => type === name);

  it('take a dead agent and an invalid output as further attempts of the same activity', async () => {
    const run = await completed(fakeRun({ implementer: [dies], verifier: [{ 'verdict.json': {} }] }));
    expect(run.turns).toEqual(['implementer', ...ALL, 'verifier']);
    expect([...(await named(run, 'runImplementer')), ...(await named(run, 'runVerifier'))]).toMatchObject([
      { attempt: 2 },
      { attempt: 2 },
    ]);
    expect(run.snapshot).toMatchObject({ attempt: 1, used: { costUsd: 7 } });
  });

  it("escalate when a stage's own turns are used up", async () => {
    const run = await fakeRun({ implementer: [dies, dies, dies] }).start();
    await run.holds('max_reruns');
    expect(run.turns).toEqual(['implementer', 'implementer']);
  });

  it('outlast a passing fault, and count it in the heartbeat', async () => {
    const [run, counts] = [fakeRun(), []];
    run.beforeStep = ({ kind }) => {
      if (kind === 'candidate' && counts.push(Context.current().info.heartbeatDetails ?? 0) < 6)
        throw new Error('Input/output error');
    };
    await completed(run);
    expect([run.turns, counts]).toEqual([ALL, [0, 1, 2, 3, 4, 5]]);
    expect(await named(run, 'makeCandidate')).toMatchObject([{ attempt: 6 }]);
  });

  it('go on for about an hour', async () => {
    const run = await completed(fakeRun());
    const { retryPolicy } = (await run.events()).find(
      (event) => event.activityTaskScheduledEventAttributes,
    ).activityTaskScheduledEventAttributes;
    const [first, most] = [retryPolicy.initialInterval, retryPolicy.maximumInterval].map(
      ({ seconds, nanos }) => Number(seconds ?? 0) + (nanos ?? 0) / 1e9,
    );
    const waits = Array.from({ length: MAX_FAULTS - 1 }, (_, at) =>
      Math.min(first * retryPolicy.backoffCoefficient ** at, most),
    );
    expect(waits.reduce((sum, wait) => sum + wait) / 3600).toBeCloseTo(1, 1);
  });

  it('leave out what only a person can fix, which `resume` takes up where it was', async () => {
    const run = fakeRun();
    run.beforeStep = ({ kind }) => (kind === 'candidate' ? Promise.reject(new UserError('No git.')) : undefined);
    await (await run.start()).holds('broken');
    expect(await named(run, 'makeCandidate')).toMatchObject([
      { attempt: 1, failure: { applicationFailureInfo: { type: 'NeedsPerson', nonRetryable: true } } },
    ]);
    run.beforeStep = () => {};
    await run.resume();
    await run.handle.result();
    expect(run.turns).toEqual(ALL);
  });
});

describe('controls', () => {
  it('wake a paused run from its history alone', async () => {
    const run = await fakeRun({ tester: [noCapacity] }).start();
    await run.holds('capacity');
    run.snapshot = undefined;
    await restartWorker();
    await run.handle.signal('resume');
    expect(await run.handle.result()).toMatchObject({ status: 'completed' });
    expect([run.turns, run.loads]).toEqual([['implementer', 'tester', ...ALL.slice(1)], 1]);
  });

  it('sleep through a pause on a timer', async () => {
    const run = await completed(
      fakeRun({ tester: [{ ending: { kind: 'throttled', message: 'Busy.' } }] }, { config: { throttle_seconds: 1 } }),
    );
    const timers = (await run.events()).filter((event) => event.timerStartedEventAttributes);
    expect(timers.map(({ userMetadata }) => valueOf(userMetadata.summary))).toEqual([
      expect.stringMatching(/^Paused for throttle, until 20/),
    ]);
  });

  it("waive the stop at paid overage for the owner's `resume`, and not for a signal", async () => {
    const run = fakeRun();
    const overage = { type: 'held-back', code: 'overage', message: 'Overage.', until: Date.now() + 3600_000 };
    run.beforeStep = ({ kind }) => (kind === 'turn' && !run.snapshot.waivedUntil ? overage : undefined);
    await (await run.start()).holds('overage');
    await run.handle.signal('resume');
    await run.send({ type: 'steer', text: 'This comes after the signal.' });
    expect(run.snapshot).toMatchObject({ hold: { code: 'overage' }, waivedUntil: 0, turns: [] });
    await run.resume();
    expect(await run.handle.result()).toMatchObject({ status: 'completed' });
  });

  it('refuse in the validator, which leaves nothing in the history, and count a request once', async () => {
    const run = await fakeRun({ implementer: [blocked] }).start();
    await run.holds('blocked');
    await expect(run.send({ type: 'reopen', plan: 'p', note: 'More' })).rejects.toMatchObject({
      cause: { type: 'Refused', message: expect.stringContaining('only a completed story can be reopened') },
    });
    await expect(run.send({ type: 'steer', text: 'Late' }, 'late', Date.now() - 600_000)).rejects.toMatchObject({
      cause: { message: 'The request is too old.' },
    });
    const forged = { private: { run: run.id, nonce: 'nonce', id: '1', request: { type: 'steer', text: 'Forged' } } };
    await expect(run.handle.executeUpdate('steer', { args: [forged] })).rejects.toMatchObject({
      cause: { message: expect.stringContaining('not signed') },
    });
    const accepted = async () =>
      (await run.events()).flatMap((event) => event.workflowExecutionUpdateAcceptedEventAttributes ?? []);
    expect(await accepted()).toEqual([]);

    await run.send({ type: 'steer', text: 'Once' });
    const copy = valueOf((await accepted())[0].acceptedRequest.input.args.payloads[0]);
    await run.handle.executeUpdate('steer', { args: [copy] });
    expect(run.snapshot.messages).toMatchObject([{ text: 'Once' }]);
  });

  it('grant no copy of a request that was refused once it was in the history', async () => {
    const run = await fakeRun({ implementer: [blocked] }).start();
    await run.holds('blocked');
    run.beforeRequest = () => {
      throw ApplicationFailure.nonRetryable('Not now.', 'Refused');
    };
    await expect(run.resume()).rejects.toMatchObject({ cause: { message: 'Not now.' } });
    run.beforeRequest = () => {};
    const [accepted] = (await run.events()).flatMap(
      (event) => event.workflowExecutionUpdateAcceptedEventAttributes ?? [],
    );
    const copy = valueOf(accepted.acceptedRequest.input.args.payloads[0]);
    await expect(run.handle.executeUpdate('resume', { args: [copy] })).rejects.toMatchObject({
      cause: { type: 'Refused' },
    });
    expect(run.turns).toEqual(['implementer']);
  });

  it('accept no result that another client makes up or copies', async () => {
    const run = fakeRun({ verifier: [passes(), fails()], gates: [{ status: 'red' }] }, { config: { max_retries: 1 } });
    const forgeries = [];
    run.beforeStep = async ({ stage }) => {
      if (stage !== 'verifier' || !run.turns.includes('verifier') || forgeries.length === 2) return undefined;
      const [{ result: copy }] = (await run.activities()).filter(({ type }) => type === 'runVerifier');
      forgeries.push(forgeries.length ? { outcome: 'passed', private: { event: { type: 'delivered' } } } : copy);
      await stranger.activity.complete(Context.current().info.taskToken, forgeries.at(-1));
      return { type: 'interrupted' };
    };
    await (await run.start()).holds('max_retries');
    const verdicts = (await run.activities()).filter(({ type }) => type === 'runVerifier');
    expect(verdicts.map(({ result }) => result.outcome)).toEqual(['passed', 'passed', 'passed', 'failed']);
    expect(run.snapshot).toMatchObject({ verdict: { status: 'failed' }, delivered: null });
  });

  it.each([
    ['a signal', (run) => run.handle.signal('cancel')],
    ['an Update', (run) => run.send({ type: 'cancel' })],
    ["Temporal's Cancel", (run) => run.handle.cancel()],
  ])('end the workflow as Canceled on %s, with the work saved', async (_, cancel) => {
    const run = await fakeRun({ tester: [noCapacity] }).start();
    await run.holds('capacity');
    await cancel(run);
    await run.handle.result().catch(() => {});
    expect((await run.handle.describe()).status.name).toBe('CANCELLED');
    expect((await run.activities()).at(-1).type).toBe('saveWork');
  });
});

it('replays every history above, which other workflow code cannot', async () => {
  expect(new Set(await replay())).toEqual(new Set([undefined]));
  const renamed = (code) => code.replaceAll('prepareWorktree', 'prepare');
  expect(await replay({ change: renamed, count: 1 })).toContain('DeterminismViolationError');
});
