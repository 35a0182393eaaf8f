import fc from 'fast-check';
import * as rules from '../../src/core/suite-slot.js';

const { LEASE_MS, MAX_PLACES, TICK_MS, afterTime, isAsk, patienceFor, slotFrom, withTimes } = rules;
const EMPTY_SLOT = slotFrom(undefined);
const ASK = { id: 'a', slots: 1, patienceMs: 60_000, leaseMs: LEASE_MS, running: false };

function slotWith(settings: Partial<rules.Ask> = {}) {
  let slot = EMPTY_SLOT;
  function ask(id: string, changes: Partial<rules.Ask> = {}) {
    const outcome = rules.ask(slot, { ...ASK, ...settings, id, ...changes });
    slot = outcome.slot;
    return outcome.answer;
  }
  return {
    ask,
    all: (ids: string) => [...ids].map((id) => ask(id)),
    leave: (id: string) => (slot = rules.leave(slot, id)),
    gap: (ms: number) => (slot = afterTime(slot, ms)),
    holders: () => slot.holders.map(({ id }) => id).join(''),
    /** Time passes while these keep asking. */
    pass(seconds: number, ids: string) {
      for (let second = 0; second < seconds; second++) {
        slot = afterTime(slot, 1000);
        for (const id of ids) ask(id);
      }
    },
  };
}

it('serves in the order of arrival, and asking again changes nothing', () => {
  const slot = slotWith();
  expect(slot.all('abcab')).toEqual(['go', 'wait', 'wait', 'go', 'wait']);
  slot.leave('a');
  expect(slot.all('dcb')).toEqual(['wait', 'wait', 'go']);
});

it('has as many holders as slots', () => {
  expect(slotWith({ slots: 2 }).all('abc')).toEqual(['go', 'go', 'wait']);
});

it('counts a suite that is already running, and never makes it wait', () => {
  const slot = slotWith();
  slot.all('ab');
  expect([slot.ask('c', { running: true }), slot.ask('c', { running: true })]).toEqual(['go', 'go']);
  slot.leave('a');
  expect([slot.ask('b'), slot.holders()]).toEqual(['wait', 'c']);
});

describe('patience', () => {
  it('lets exactly one waiter go ahead, and the next only after as long again', () => {
    const slot = slotWith();
    slot.all('abc');
    const holders = [59, 1, 59, 1].map((seconds) => (slot.pass(seconds, 'acb'), slot.holders()));
    expect(holders).toEqual(['a', 'ab', 'ab', 'abc']);
  });

  it('allows for how long the holder has been at it', () => {
    const slot = slotWith();
    slot.ask('a');
    slot.pass(60, 'a');
    expect(slot.all('bc')).toEqual(['go-ahead', 'wait']);
  });

  it('starts anew with each holder, so a long line of healthy suites stays in turn', () => {
    const slot = slotWith();
    slot.all('abc');
    slot.pass(50, 'abc');
    slot.leave('a');
    slot.pass(50, 'bc');
    expect(slot.holders()).toBe('b');
  });

  it('runs out though newcomers keep claiming to run', () => {
    const slot = slotWith();
    slot.all('ab');
    for (let round = 0; round < 6; round++) {
      slot.ask(`${round}`, { running: true });
      slot.pass(10, 'b');
    }
    expect(slot.holders()).toContain('b');
  });

  it.each([
    [[], 900_000],
    [[100], 60_000],
    [[100_000, 5, 9_000_000], 300_000],
    [withTimes([1, 1, 1, 1, 1], [50_000, 50_000, 50_000]), 150_000],
  ])('after suites of %j ms is %d ms', (times, patience) => expect(patienceFor(times)).toBe(patience));
});

describe('silence', () => {
  it('loses a holder the slot, and a waiter its place', () => {
    const slot = slotWith();
    slot.all('abc');
    const holders = [29, 1].map((seconds) => (slot.pass(seconds, 'c'), slot.holders()));
    expect(holders).toEqual(['a', 'c']);
  });

  it('of the whole machine, as in a sleep, does not', () => {
    const slot = slotWith();
    slot.all('ab');
    slot.gap(8 * 3_600_000);
    expect(slot.all('ba')).toEqual(['wait', 'go']);
  });
});

describe('what strangers send', () => {
  it('is an ask only if every field is in bounds', () => {
    const wrong = [{ id: 'a/b' }, { slots: '1' }, { patienceMs: -1 }, { leaseMs: LEASE_MS + 1 }, { running: 1 }];
    const values = [ASK, null, 'ask', ...wrong.map((change) => ({ ...ASK, ...change }))];
    expect(values.filter(isAsk)).toEqual([ASK]);
  });

  it('as a starting state holds the slot for one lease at most', () => {
    const place = fc.record({
      id: fc.constant('a'),
      leaseMs: fc.oneof(fc.nat(99_999), fc.jsonValue()),
      forMs: fc.nat(),
    });
    const places = fc.oneof(fc.array(fc.oneof(place, fc.jsonValue())), fc.jsonValue());
    const lapses = (value: unknown) => rules.isEmpty([TICK_MS, TICK_MS, TICK_MS].reduce(afterTime, slotFrom(value)));
    fc.assert(fc.property(fc.oneof(fc.jsonValue(), fc.record({ holders: places, waiters: places })), lapses), {
      seed: 1,
    });
    const { slot } = rules.ask(EMPTY_SLOT, ASK);
    expect(slotFrom(slot)).toEqual(slot);
  });

  it('cannot grow the line without bound', () => {
    const slot = slotWith();
    for (let n = 0; n < MAX_PLACES; n++) slot.ask(`n${n}`);
    expect([slot.ask('late'), slot.holders()]).toEqual(['go-ahead', 'n0']);
  });
});
