import { watcherSchema } from '../../src/project/config/watcher.js';
import { Watch, costLimit, endingFor, noticeOf } from '../../src/turns/watcher.js';

const act = (detail, failure?) => [
  { kind: 'action', tool: 'Bash', detail },
  { kind: 'result', text: failure ?? 'ok', failed: failure !== undefined },
];
const refused = (detail) => act(detail, 'Not here.').toSpliced(1, 0, { kind: 'notice', text: 'Refused: Not here.' });
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const watch = (settings = {}, usual = undefined) => new Watch(watcherSchema.parse(settings), usual);
function flagsOf(events, settings = {}) {
  const watching = watch(settings);
  return events.flat(Infinity).flatMap((event) => watching.event(event) ?? []);
}

describe('an action that keeps failing', () => {
  it('is flagged once, at the fifth time, whatever its timings', () => {
    const failing = (count) => times(count, (at) => act('npm ci', `ENOTFOUND after ${at}.5 s`));
    expect(flagsOf(failing(4))).toEqual([]);
    expect(flagsOf(failing(5))).toEqual([
      { rule: 'repeats', message: expect.stringMatching(/5 times .* "Bash npm ci": ENOTFOUND/) },
    ]);
    expect(flagsOf(failing(40))).toHaveLength(1);
    expect(flagsOf(failing(40), { action: 'off' })).toEqual([]);
  });

  it('is flagged when it takes turns with another that fails', () => {
    expect(flagsOf(times(5, () => [act('a', 'no'), act('b', 'no')]))).toHaveLength(1);
  });

  it('gets longer while there is work between its failures', () => {
    const mending = (count) => times(count, () => [act('edit'), act('npm test', '1 failed')]);
    expect(flagsOf(mending(14))).toEqual([]);
    expect(flagsOf(mending(15))).toHaveLength(1);
  });

  it('is not flagged while the failure changes, or when it sometimes passes', () => {
    expect(flagsOf(times(30, (at) => act('npm test', `${30 - at} failed`)))).toEqual([]);
    expect(flagsOf(times(30, (at) => act('npm test', at % 4 ? 'failed' : undefined)))).toEqual([]);
  });
});

describe('refusals', () => {
  it.each([
    ["the guard's", (at) => refused(`git push ${at}`)],
    ["the CLI's own", (at) => act(`write ${at}`, 'Permission to use Write has been denied because of the mode.')],
  ])('are flagged at the fifth of %s', (_whose, make) => {
    expect(flagsOf(times(4, make))).toEqual([]);
    expect(flagsOf(times(5, make))).toMatchObject([{ rule: 'denials' }]);
  });

  it('are not flagged when they are spread over a long turn', () => {
    expect(flagsOf(times(20, (at) => [refused(`x${at}`), times(5, () => act('ls'))]))).toEqual([]);
  });
});

describe('time and cost', () => {
  const usual = { ms: 300_000, costUsd: 1.5 };

  it('are flagged at three times the usual', () => {
    const watching = watch({}, usual);
    expect([watching.time(899_000), watching.cost(4.49)]).toEqual([undefined, undefined]);
    expect(watching.time(900_000).message).toBe('has taken 15 min, where 5 min is usual.');
    expect(watching.cost(4.5).message).toBe('has cost $4.50, where $1.50 is usual.');
  });

  it('are not flagged while they are small, or with no history', () => {
    const small = watch({}, { ms: 1000, costUsd: 0.01 });
    expect([small.time(599_000), small.cost(1.99), watch().time(1e9), watch().cost(1e3)].filter(Boolean)).toEqual([]);
    expect(costLimit(watcherSchema.parse({}), { ms: 1, costUsd: null })).toBeUndefined();
  });
});

it('steers by a re-run of the same conversation, and stops by asking for a person', () => {
  const flag = { rule: 'time', message: 'is late.' };
  expect(endingFor(flag, 'steer', 'tester')).toMatchObject({ kind: 'failed', resumable: true });
  expect(endingFor(flag, 'stop', 'tester')).toMatchObject({ kind: 'needs-person', code: 'watcher' });
});

it('offers to steer a turn that still runs, and not one whose cost shows that it is over', () => {
  const told = (rule) => noticeOf({ rule, message: 'is odd.' }, 'story-001', 'tester', 'warn');
  expect(told('time')).toEqual({ title: 'story-001 may be stuck', text: expect.stringContaining('storyrun steer') });
  expect(told('cost')).toEqual({
    title: 'story-001 costs more than usual',
    text: expect.not.stringContaining('steer'),
  });
});
