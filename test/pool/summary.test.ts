// What another machine reads in a workflow's memo.
import { describeRemote, remoteJson } from '../../src/pool/client/describe.js';
import { withAnswer } from '../../src/run/handle/remote-requests.js';
import { initialState } from '../../src/run/state/state.js';
import { refusalOf } from '../../src/run/transitions/refusals.js';
import { memoIn, memoOf, secondsLeftAt } from '../../src/run/view/memo.js';
import { summaryOf } from '../../src/run/view/summary.js';

const workflowId = 'pool-0123456789ab/story-001';
const where = { root: '/shop', top: '/shop', record: '/shop/record', dir: '/home/run', worktree: '/home/tree' };
const names = { id: 'story-001', title: 'Greet', nonce: 'n', plan: 'p', branch: 'story/story-001', baseRef: 'main' };
const stateWith = (more) => ({
  ...initialState({ ...names, workflowId, where, base: 'b', allowRed: false, startedAt: 1000 }),
  pool: { host: 'north' },
  ...more,
});
const seen = (posted) => ({ ...posted, execution: 'e', startedAt: 1, isOpen: true, isWaiting: false, uiUrl: null });
const turn = { id: 3, kind: 'turn', stage: 'implementer' };

test("a remote status is the run's own summary, with a build's phase and sprint", () => {
  const build = {
    phase: 'draft',
    at: 1,
    sprints: [
      { number: 1, status: 'passed' },
      { number: 2, status: 'under-way' },
    ],
  };
  const state = stateWith({ kind: 'build', build, steps: [turn] });
  const run = seen(memoIn({ workflowId, memo: JSON.parse(JSON.stringify({ summary: memoOf(state) })) }));
  expect(remoteJson(run)).toEqual({ ...summaryOf(state), project: null, worktree: null, ui_url: null, host: 'north' });
  expect(remoteJson(run)).toMatchObject({ phase: 'draft', sprint: 2 });
  expect(describeRemote(run)).toContain('draft, in sprint 2');
});

test('the time left goes down within a step, but not below what the later steps need', () => {
  const posted = { ...memoOf(stateWith({ steps: [turn] })), seconds_left: 600, leastSecondsLeft: 400 };
  expect([1000, 61_000, 900_000].map((now) => secondsLeftAt(posted, now))).toEqual([600, 540, 400]);
  expect(secondsLeftAt({ ...posted, steps: [] }, 61_000)).toBe(600);
  expect(describeRemote(seen(posted))).toMatch(/Time left:? +about 10/);
});

test('a memo of 0.1.0 reads as it did', () => {
  const glance = {
    ...{ format: 1, title: 'Greet', status: 'paused', stage: 'tester', attempt: 2, host: 'north' },
    ...{ branch: 'story/story-001', baseRef: 'main', commit: null, until: Date.UTC(2027, 0, 15) },
    reason: { code: 'capacity', message: 'The account is out.' },
    cost: { usd: 1.5, complete: false },
  };
  expect(remoteJson(seen(memoIn({ workflowId, memo: { glance } })))).toEqual({
    ...{ id: 'story-001', title: 'Greet', status: 'paused', stage: 'tester', attempt: 2, host: 'north' },
    ...{ project: null, worktree: null, branch: 'story/story-001', commit: null, ui_url: null, seconds_left: null },
    ...{ cost_usd: 1.5, cost_complete: false, cost_estimated: false, workflow_id: workflowId },
    reason: glance.reason,
    resumes_at: '2027-01-15T00:00:00.000Z',
    needs_person: false,
    next_command: 'storyrun wait story-001',
  });
  const escalated = memoIn({ workflowId, memo: { glance: { ...glance, status: 'escalated', until: null } } });
  expect(escalated).toMatchObject({ needs_person: true, next_command: 'storyrun resume story-001' });
});

test("the memo has an agent's words only for a run in the pool, and stays under 64 KB", () => {
  const long = `Which one? ${'語'.repeat(100_000)}`;
  const hold = { status: 'escalated', code: 'blocked', message: long, details: [long], cure: long };
  const posted = memoOf(stateWith({ title: long, hold }));
  expect(posted.reason.message).toContain('Which one?');
  expect(memoOf(stateWith({ hold, pool: undefined })).reason.message).not.toContain('Which one?');

  let answers;
  for (let at = 0; at < 100; at++) answers = withAnswer(answers, { id: `${at}`, refusal: long.slice(0, 1000) });
  const news = Array.from({ length: 12 }, () => ({ message: long.slice(0, 300) }));
  expect(Buffer.byteLength(JSON.stringify({ ...posted, answers, news }))).toBeLessThan(64 * 1024);
});

test('an edit is refused, and not dropped, while a step still runs under the old plan', () => {
  const plan = { pipeline: { stages: [] } } as never;
  const pausing = stateWith({ steps: [turn], hold: { status: 'paused', code: 'paused', message: '' } });
  const resume = (state, changes) => refusalOf(state, { type: 'resume', changes }, plan)?.next;
  for (const state of [pausing, { ...pausing, hold: null }]) {
    expect(resume(state, ['a criterion'])).toContain('then `storyrun run --pool story-001`');
    expect(resume(state, [])).toBeUndefined();
  }
  expect(resume({ ...pausing, steps: [] }, ['a criterion'])).toBeUndefined();
});
