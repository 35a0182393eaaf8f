import { admit, limitIn, outageAfter, unknownAccount, type Wait } from '../../../src/agents/accounts/capacity.js';
import { configSchema } from '../../../src/project/config/schema.js';
import { agentsOf, choicesFor, takeoverAt } from '../../../src/run/transitions/fallback.js';
import { describeSpending, spendingOf } from '../../../src/run/view/spending.js';
import { Simulator, play } from '../../story/simulator.js';

const configWith = (values: object) => configSchema.parse({ test_command: 'true', ...values });
const FALLBACK = { fallback_agent: { driver: 'codex' }, fallback_after_seconds: 900, probe_seconds: 300 };
const config = configWith(FALLBACK);
const [CLAUDE, CODEX] = [
  { driver: 'claude', model: null, fallback: false },
  { driver: 'codex', model: null, fallback: true },
];
const OUT = { kind: 'no-capacity', resetsAt: null, message: 'Out.' } as const;
const tokens = (output: number) => ({ input: output * 10, cached: 0, output });

it("gives no agent another vendor's model, and the fallback only its own", () => {
  const mixed = configWith({
    model: 'opus',
    fallback_agent: { driver: 'codex' },
    stages: {
      tester: { model: 'haiku' },
      verifier: { agent: { driver: 'codex' }, fallback_agent: { driver: 'claude', model: 'sonnet' } },
    },
  });
  const stages = ['implementer', 'tester', 'verifier'].map((name) => ({ name }) as never);
  expect(stages.map((stage) => choicesFor(mixed, stage).map((choice) => choice?.by.model))).toEqual([
    ['opus', null],
    ['haiku', null],
    [null, 'sonnet'],
  ]);
  expect(agentsOf(mixed, stages).map(({ by }) => [by.driver, by.fallback])).toEqual([
    ['claude', false],
    ['codex', false],
  ]);
});

describe('the fallback is due', () => {
  /** In seconds. Each limit is the time at which it is met, and its reset. */
  function dueAfter(...limits: [at: number, reset?: number][]) {
    const account = unknownAccount();
    for (const [at, reset] of limits)
      account.out = outageAfter(account, { ...OUT, resetsAt: reset ? reset * 1000 : null }, at * 1000, config);
    const now = limits.at(-1)![0] * 1000;
    return takeoverAt(admit(account, { now, insist: false, waivedUntil: 0 }, config) as Wait, config) / 1000;
  }

  it('at once for a reset that is further off than the set time, and else not before the reset', () => {
    expect(dueAfter([100, 1001])).toBe(100);
    expect(dueAfter([100, 999])).toBe(1000);
  });

  it('after the set time when the reset is unknown, counted from the first miss', () => {
    expect(dueAfter([100])).toBe(1000);
    expect(dueAfter([100], [400], [1000])).toBe(1000);
  });

  it("by today's limit, not by yesterday's", () => {
    expect(dueAfter([100, 200], [90_000, 90_060])).toBe(90_900);
  });

  it('for a throttle that has lasted the set time, where there is a fallback', () => {
    const limit = (now: number, hasFallback: boolean) =>
      limitIn({ kind: 'throttled', message: '' }, unknownAccount(), { now, throttledSince: 0, hasFallback }, config);
    expect([limit(899_000, true), limit(900_000, false)]).toEqual([undefined, undefined]);
    expect(limit(900_000, true)).toMatchObject({ since: 0 });
  });
});

describe('a turn that changes hands', () => {
  function dueAfter(...implementer: object[]) {
    const run = new Simulator({ implementer }, { config: { ...FALLBACK, auto_resume: false } });
    return run.run(() => run.turns.length === implementer.length).state;
  }
  const first = { ending: OUT, by: CLAUDE, cost: 2, tokens: tokens(5) };

  it('does not pause before the fallback has been asked', () => {
    expect(dueAfter(first)).toMatchObject({ hold: null, steps: [{ stage: 'implementer', resumes: { by: CLAUDE } }] });
    expect(play({ implementer: [first] }).code).toBe('capacity');
  });

  it("goes on in the fallback's conversation, with none of the other's folder or dollars", () => {
    const { steps, turns } = dueAfter(first, { ending: OUT, by: CODEX, cost: null, tokens: tokens(5) });
    const { step } = turns[1];
    expect(steps[0].resumes).toEqual({ conversation: `talk-${step}`, outputsOf: step, countedUsd: 0, by: CODEX });
  });

  it('keeps the first conversation when the fallback never got an answer', () => {
    const { steps, turns } = dueAfter(first, { ending: OUT, by: CODEX, cost: null, tokens: tokens(0) });
    expect(steps[0].resumes).toMatchObject({ conversation: `talk-${turns[0].step}`, countedUsd: 2, by: CLAUDE });
  });
});

it('shows tokens for the turns whose dollars are unknown, and only for those', () => {
  const shown = (...turns: object[]) =>
    describeSpending(spendingOf(turns.map((turn) => ({ activeMs: 0, ending: 'no-capacity', ...turn }) as never)));
  const [priced, unpriced] = [
    { costUsd: 1.5, tokens: tokens(7) },
    { costUsd: null, tokens: tokens(250_000) },
  ];
  expect(shown(priced, { costUsd: null, tokens: tokens(0) })).toBe('$1.50');
  expect(shown(unpriced)).toBe('2.5M tokens in, 250.0k out');
  expect(shown(priced, unpriced)).toBe('at least $1.50, and 2.5M tokens in, 250.0k out');
});
