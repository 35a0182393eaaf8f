import { footerOf } from '../../src/run/follow/display.js';
import { endsFollowing, exitCodeOf, lastSignOfLife } from '../../src/run/follow/endings.js';
import { initialState } from '../../src/run/state/state.js';

const run = (fields) => ({ ...initialState({ id: 'story-001', base: 'abc', startedAt: 1000 }), ...fields });
const held = (status, until?) => run({ hold: { status, code: status, message: 'Why.', until } });
const turn = { id: 3, kind: 'turn', stage: 'tester' };
const running = run({ steps: [turn], activeMs: 60_000, turns: [{ costUsd: 1.5, ending: 'finished' }] });
const completed = run({ completed: true });

it('gives several runs the exit code of the one that most needs attention', () => {
  const runs = [held('escalated'), held('cancelled'), held('paused'), completed];
  expect(runs.map((_run, index) => exitCodeOf(runs.slice(index).reverse()))).toEqual([2, 4, 3, 0]);
});

it('sits through a pause only when it is short enough', () => {
  expect(endsFollowing(held('paused', 5000), 4000, 1000)).toBe(false);
  expect(endsFollowing(held('paused', 5001), 4000, 1000)).toBe(true);
  expect(endsFollowing(held('paused'), 4000, 1000)).toBe(true);
  expect(endsFollowing(held('paused'), Infinity, 1000)).toBe(false);
});

it('goes on following while a stopped run is still saving its work', () => {
  expect(endsFollowing({ ...held('escalated'), steps: [{ id: 4, kind: 'save' }] }, 0, 0)).toBe(false);
  expect(endsFollowing(held('escalated'), Infinity, 0)).toBe(true);
});

it('expects no sign of life from a pause until it is over', () => {
  expect(lastSignOfLife(running, 2000)).toBe(2000);
  expect(lastSignOfLife(held('paused', 9000), 2000)).toBe(9000);
  expect(lastSignOfLife(held('paused'), 2000)).toBe(Infinity);
});

it("shows the stage, time, cost and action, but not an earlier step's action", () => {
  const live = { step: 3, activeMs: 5000, action: 'Edit test/a.js' };
  expect(footerOf({ state: running, live }, 9000)).toEqual([
    'story-001 · tester, attempt 1 · 5 s (1 min 5 s in all) · $1.50',
    'Edit test/a.js',
  ]);
  expect(footerOf({ state: running, live: { ...live, step: 2 } }, 9000)[1]).toBe('');
});
