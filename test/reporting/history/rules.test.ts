import { citationFaults } from '../../../src/agents/outputs/analysis.js';
import { analysisTask } from '../../../src/analysis/task.js';
import { failuresIn, hasSameFailures, isWorthAnalysing, tallyOf } from '../../../src/reporting/history/failures.js';
import { sampleOf, sampleOfState } from '../../../src/reporting/history/sample.js';
import { statsOf } from '../../../src/reporting/history/stats.js';
import { MAX_SAMPLES, usualOf } from '../../../src/reporting/history/usual.js';
import { describeForecast, timeLeft } from '../../../src/run/view/estimates.js';
import { fails } from '../../story/simulator.js';
import { MINUTE, pastRun, play, started } from './runs.js';

const WAY = { writers: ['implementer', 'tester', 'documenter'], readers: ['inspector', 'verifier'] };
const plain = pastRun('plain');
const retried = pastRun('retried', { retries: ['implementation'] });
const stuck = pastRun('stuck', { retries: ['validation', 'validation', 'validation'] });
const times = (count: number, { sample }) => Array(count).fill(sample);
const forecast = (...samples) => describeForecast(usualOf(samples.flat(), 'story'));

describe('estimates', () => {
  it('forecast a story, and its retry', () => {
    expect(forecast(times(24, plain), times(3, retried))).toBe(
      'Usually 40 min; 80 min with a retry, which 1 story in 9 needs. It costs about $5.00. (From 27 stories here.)',
    );
    expect(forecast(times(3, plain))).toMatch(/^Usually 40 min\. It costs/);
    expect(forecast(times(3, retried))).toMatch(/^Usually 80 min; every story needs a retry\./);
  });

  it('give no figure that fewer than three runs stand behind', () => {
    expect(usualOf(times(2, plain), 'story')).toMatchObject({ forecast: null, commands: { suite: undefined } });
    expect(usualOf(times(2, plain), 'story').turns).toEqual({});
    expect(forecast(times(2, plain), times(5, stuck))).toMatch(
      /^No estimate of time and cost yet: .* this project has 2\.$/,
    );
    expect(forecast(times(8, plain), times(2, retried))).toMatch(/^Usually 40 min; 1 story in 5 needs a retry\./);
    expect(forecast(times(3, { sample: { ...plain.sample, costComplete: false } }))).not.toContain('$');
    expect(usualOf(times(3, plain), 'quick')).toMatchObject({ forecast: null, commands: { suite: 2 * MINUTE } });
  });

  it('ignore one slow run, and follow the latest', () => {
    const slow = pastRun('slow', { pace: 10 });
    expect(forecast(times(2, plain), slow.sample)).toMatch(/^Usually 40 min/);
    expect(forecast(times(200, plain), times(MAX_SAMPLES, slow))).toMatch(/^Usually 6 h 40 min/);
  });

  it('count a turn that a pause cut in two once, and the pause not at all', () => {
    const cut = { ending: { kind: 'no-capacity', resetsAt: null, message: 'Out.' }, ms: 6 * MINUTE };
    const run = play({ implementer: [cut, { ms: 4 * MINUTE }] });
    run.now += 600 * MINUTE;
    const sample = { ...sampleOfState(run.send({ type: 'time-up' }).run().state), pipeline: 'story' };
    expect(usualOf(times(3, { sample }), 'story')).toMatchObject({
      forecast: { ms: 10 * MINUTE },
      turns: { implementer: { ms: 10 * MINUTE } },
    });
  });

  it('tell the time left at each step, and again from where a retry begins', () => {
    const run = started({ verifier: [fails({ category: 'validation' })] });
    run.state.usual = usualOf(times(3, plain), 'story', WAY);
    const leftAt = (stage: string, minutes = 0) =>
      timeLeft(run.run((step) => (step.stage ?? step.kind) === stage).state, minutes * MINUTE) / MINUTE;
    expect([leftAt('prepare'), leftAt('implementer'), leftAt('implementer', 5)]).toEqual([40, 39, 34]);
    expect([leftAt('implementer', 500), leftAt('verifier'), leftAt('tester')]).toEqual([19, 5, 19]);
    expect(run.lines).toContain('tester, attempt 2 (usually 10 min)');
    expect(timeLeft(run.run().state)).toBeNull();
  });
});

describe('a sample', () => {
  it("is the same from a run's report as from its state", () => {
    expect(sampleOf(JSON.stringify(retried.report))).toEqual({
      ...retried.sample,
      title: retried.report.title,
      endedAt: retried.sample.endedAt - 500,
    });
  });

  it.each([
    { format: 2 },
    { seconds: '12' },
    { seconds: -1 },
    { cost_usd: 'much' },
    { finished_at: 'once' },
    { stages: null },
    { stages: [{ stage: 7 }] },
    { retries: [null] },
  ])('is not made of a report with %j', (damage) => {
    expect(sampleOf(JSON.stringify({ ...plain.report, ...damage }))).toBeUndefined();
  });
});

it('stats give the pass rate, retries by category, and time and cost by stage', () => {
  const running = { ...plain.sample, status: 'running', stages: [], costUsd: null, costComplete: false };
  const stats = statsOf([plain.sample, plain.sample, retried.sample, stuck.sample, running] as never);
  expect(stats).toMatchObject({
    runs: 5,
    cost_complete: false,
    stories: { completed: 3, first_attempt: 2, escalated: 1, under_way: 1, median_seconds: 2400, median_cost_usd: 5 },
    pass_rate: 0.75,
    first_attempt_rate: 0.5,
    retries: [
      { category: 'validation', retries: 2, stories: 1 },
      { category: 'implementation', retries: 1, stories: 1 },
    ],
    escalations: [{ code: 'max_retries', stories: 1 }],
  });
  expect(stats.stages[0]).toMatchObject({ stage: 'implementer', runs: 4, turns: 5, seconds: 6000, cost_usd: 5 });
  expect(stats.points.map(({ retries }) => retries)).toEqual([0, 0, 1, 2]);
  expect(statsOf([])).toMatchObject({ pass_rate: null, cost_usd: 0, stages: [] });
});

it('a retry that a red gate forced has that gate as its category', () => {
  expect(sampleOfState(play({ gates: [{ status: 'red' }] }).state).retries).toEqual(['suite-gate']);
});

describe('an analysis', () => {
  const tally = (...runs) =>
    tallyOf(runs.map(({ sample, state }) => ({ sample, failures: failuresIn(JSON.stringify(state)) })));

  it('groups failures, with those of the most runs first', () => {
    const died = play({ tester: [{ ending: { kind: 'failed', message: 'Killed.', resumable: false } }] }).state;
    const again = pastRun('again', { retries: ['implementation'] });
    const { groups } = tally(plain, retried, stuck, again, { state: died, sample: { ...plain.sample, id: 'died' } });
    expect(groups.map(({ kind, name, count, runs }) => [kind, name, count, ...runs])).toEqual([
      ['retry', 'implementation', 2, 'retried', 'again'],
      ['retry', 'validation', 2, 'stuck'],
      ['escalation', 'max_retries', 1, 'stuck'],
      ['rerun', 'tester', 1, 'died'],
    ]);
  });

  it("takes a stop at a batch's limit for no failure", () => {
    const stoppedBy = (code) =>
      failuresIn(JSON.stringify({ ...plain.state, escalations: [{ code, message: 'Stop.' }] }));
    expect([stoppedBy('batch_until').length, stoppedBy('blocked').length]).toEqual([0, 1]);
  });

  it('finds in a merged report what the state held, an escalation that was resumed too', () => {
    const failures = failuresIn(JSON.stringify(stuck.report));
    expect(failures).toEqual(failuresIn(JSON.stringify(stuck.state)));
    const resumed = play({ tester: [{ 'blocked.json': { reason: 'Which locale?' } }] })
      .resume()
      .run().state;
    expect(resumed.completed).toBe(true);
    expect(failuresIn(JSON.stringify(resumed))).toEqual([
      { kind: 'escalation', name: 'blocked', text: expect.stringContaining('Which locale?') },
    ]);
  });

  it('is due for two failures, and again only when the failures differ', () => {
    expect([tally(plain), tally(retried), tally(stuck)].map(isWorthAnalysing)).toEqual([false, false, true]);
    expect(hasSameFailures(tally(stuck), tally(stuck, plain))).toBe(true);
    expect(hasSameFailures(tally(stuck), tally(stuck, retried))).toBe(false);
  });

  it("tells the analyst what each run cost, where to read of it, and which of the project's files exist", () => {
    const task = (own, ownQuestions, recorded) =>
      analysisTask(tally(plain, retried), {
        ...{ runsDir: '/runs', historyDir: 'history', standardsDir: 'standards', shippedPrompts: '/prompts' },
        ...{ own, ownQuestions, recorded, questions: [], proposed: [] },
      });
    const bare = task({ standards: [], prompts: [] }, [], ['plain']);
    expect(bare).toContain('2 attempts, 1 failure, 80 min, $10.00');
    expect(bare).toMatch(/`\/runs\/ID\/`[^]*no record on this machine: `retried`\./);
    expect(bare).toMatch(/has none yet[^]*has none of its own[^]*has no such file yet/);
    const furnished = task({ standards: ['code.md'], prompts: ['tester.md'] }, ['locale'], ['plain', 'retried']);
    expect(furnished).toMatch(/has `code.md`[^]*has its own `tester.md`[^]*file has `locale`/);
    expect(furnished).not.toContain('no record on this machine');
  });

  it.each([
    [['stuck'], 'a.md', []],
    [['stuck', 'story-404'], 'a.md', ['pattern 1 cites story-404, which is not a run of this batch']],
    [['retried', 'retried'], 'a.md', [expect.stringContaining('nothing recurs')]],
    [['stuck', 'plain'], 'a.md', ['pattern 1 cites plain, in which the engine counted no failure']],
    [['stuck'], '../a.md', [expect.stringContaining('inside the project')]],
  ])('that cites %j and would change %s has the faults %j', (runs, path, faults) => {
    const analysis = { patterns: [{ runs, proposals: [{ path }] }] } as never;
    expect(citationFaults(analysis, tally(plain, retried, stuck).runs)).toEqual(faults);
  });
});
