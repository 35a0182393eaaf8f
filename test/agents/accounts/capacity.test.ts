import { admit, outageAfter, throttleWaitMs, unknownAccount } from '../../../src/agents/accounts/capacity.js';
import { configSchema } from '../../../src/project/config/schema.js';

const configWith = (values = {}) => configSchema.parse({ test_command: 'x', ...values });
const config = configWith();
const admitted = (account: object, caller = {}, values = {}) =>
  admit(
    { ...unknownAccount(), ...account },
    { now: 100, insist: false, waivedUntil: 0, ...caller },
    configWith(values),
  );
const using = (used: number, overage = false) => ({
  usage: { at: 0, overage, windows: [{ name: 'five_hour', used, resetsAt: 500 }] },
});

it('waits while the account is out, and probes at the reset or when a person insists', () => {
  const out = { until: 200, misses: 0, message: 'Out' };
  expect(admitted({})).toEqual({ kind: 'go' });
  expect(admitted({ out })).toMatchObject({ kind: 'wait', code: 'capacity', message: 'Out', until: 200 });
  expect(admitted({ out }, { now: 200 })).toEqual({ kind: 'probe' });
  expect(admitted({ out }, { insist: true })).toEqual({ kind: 'probe' });
});

it('keeps a reserve only when asked, until the window resets or a person waives it', () => {
  const reserve = { capacity_reserve: 0.8 };
  expect(admitted(using(0.9), {}, reserve)).toMatchObject({ code: 'reserve', until: 500 });
  const free = [
    admitted(using(0.9)),
    admitted(using(0.7), {}, reserve),
    admitted(using(0.9), { now: 500 }, reserve),
    admitted(using(0.9), { waivedUntil: 500 }, reserve),
  ];
  expect(free.map(({ kind }) => kind)).toEqual(['go', 'go', 'go', 'go']);
});

it('stops at paid overage unless it is allowed', () => {
  expect(admitted(using(1, true))).toMatchObject({ code: 'overage', until: 500 });
  expect(admitted(using(1, true), {}, { allow_overage: true })).toEqual({ kind: 'go' });
});

describe('after a turn finds no capacity', () => {
  function waitsInSeconds(resetsAt: number | null, tries: number) {
    const account = unknownAccount();
    return Array.from({ length: tries }, () => {
      const now = account.out?.until ?? 1000;
      account.out = outageAfter(account, { resetsAt, message: '' }, now, config);
      return (account.out.until - now) / 1000;
    });
  }

  it('waits for the stated reset, then tries again soon if the limit outlasts it', () => {
    expect(waitsInSeconds(7_201_000, 4)).toEqual([7200, 15, 30, 60]);
  });

  it('probes with a bounded backoff when no reset is stated', () => {
    expect(waitsInSeconds(null, 6)).toEqual([300, 600, 1200, 2400, 3600, 3600]);
  });

  it('does not back off further for turns that were already running', () => {
    const out = { until: 5000, misses: 1, message: '' };
    expect(outageAfter({ ...unknownAccount(), out }, { resetsAt: null, message: '' }, 1000, config)).toEqual(out);
  });
});

it('waits briefly at a throttle, and at the pace of probes once it has lasted', () => {
  expect([1, 2, 3, 4, 50].map((count) => throttleWaitMs(count, 0, config) / 1000)).toEqual([15, 30, 60, 120, 120]);
  expect([1800, 86_400].map((lasted) => throttleWaitMs(9, lasted * 1000, config) / 1000)).toEqual([450, 3600]);
});
