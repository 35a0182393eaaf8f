import { readFileSync, readdirSync } from 'node:fs';
import { loadedMark } from '../../../../src/agents/drivers/claude/hooks.js';
import { claudeReader } from '../../../../src/agents/drivers/claude/reader.js';

const folder = new URL('../../../fixtures/claude/', import.meta.url);
const read = (file: string) => readFileSync(new URL(file, folder), 'utf8');
const exits = JSON.parse(read('exits.json'));
const NOW = Date.parse('2026-12-25T10:00:00Z');
// The recordings were made without our hooks.
const HOOKED = { type: 'system', subtype: 'hook_response', hook_event: 'SessionStart', stderr: loadedMark('c') };

const recorded = (name: string) =>
  read(`${name}.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

function replay(name: string, { lines = recorded(name), job = {}, countedUsd = 0, hooked = true, now = NOW } = {}) {
  const reader = claudeReader({ id: 'c', resume: countedUsd > 0, countedUsd });
  const events = [...(hooked ? [HOOKED] : []), ...lines].flatMap((line) =>
    reader.read(typeof line === 'string' ? line : JSON.stringify(line)),
  );
  const { stderr, ...exit } = exits[name];
  return { ...reader.conclude({ ending: 'exited', activeMs: 1, ...exit, ...job }, stderr, now), events };
}

/** A failure as a CLI with no structured fields reports it: in words alone. */
const worded = (text: string, fields = {}) => [
  { type: 'system', subtype: 'init' },
  { type: 'result', subtype: 'success', is_error: true, result: text, total_cost_usd: 0, ...fields },
];
const endingOfWords = (text: string, fields = {}) => replay('server-500', { lines: worded(text, fields) }).ending;

const FINISHED = { kind: 'finished' };
const THROTTLED = { kind: 'throttled' };
const EXPECTED = {
  'success-text': FINISHED,
  'success-tools': FINISHED,
  'limit-allowed': FINISHED,
  'limit-warning': FINISHED,
  'limit-overage-in-use': FINISHED,
  'apikey-429-then-ok': FINISHED,
  'stream-cut-then-ok': FINISHED,
  'overloaded-529-fallback': FINISHED,
  'prompt-too-long-mid-task': FINISHED,
  'background-task-finishes': FINISHED,
  'hook-deny-exit-2': FINISHED,
  'hook-stop-block-forever': FINISHED,
  'resume-1-first': FINISHED,
  'resume-2-second': FINISHED,
  'limit-five-hour': { kind: 'no-capacity', resetsAt: 1798202988000 },
  'limit-five-hour-mid-task': { kind: 'no-capacity', resetsAt: 1798202988000 },
  'limit-seven-day': { kind: 'no-capacity', resetsAt: 1798454988000 },
  'limit-seven-day-opus': { kind: 'no-capacity', resetsAt: 1798454988000 },
  'connection-refused': { kind: 'no-capacity', resetsAt: null },
  'stream-cut': { kind: 'no-capacity', resetsAt: null },
  'apikey-429': THROTTLED,
  'apikey-429-long-retry-after': THROTTLED,
  'limit-oauth-429-no-headers': THROTTLED,
  'overloaded-529': THROTTLED,
  'server-500': THROTTLED,
  'auth-401': { kind: 'needs-person', code: 'login', message: expect.stringContaining('claude auth login') },
  'not-logged-in': { kind: 'needs-person', code: 'login' },
  'credit-too-low': { kind: 'needs-person', code: 'credit', message: expect.stringContaining('Add credit') },
  'unknown-model': { kind: 'needs-person', code: 'model' },
  'max-budget': { kind: 'over-budget' },
  'resume-unknown-id': { kind: 'conversation-gone' },
  'max-turns': { kind: 'failed', resumable: true },
  'prompt-too-long': { kind: 'failed', resumable: false },
  refusal: { kind: 'failed', resumable: false },
  'sigint-mid-tool': { kind: 'failed', resumable: true },
  'sigterm-mid-tool': { kind: 'failed', resumable: true },
  'sigkill-mid-tool': { kind: 'failed', resumable: true, message: expect.stringContaining('SIGKILL') },
};

describe('how a recorded turn ended', () => {
  it.each(Object.entries(EXPECTED))('%s', (name, ending) => {
    expect(replay(name).ending).toMatchObject(ending);
  });

  it('is stated for every recording', () => {
    const names = readdirSync(folder).flatMap((file) => /^(.*)\.jsonl$/.exec(file)?.[1] ?? []);
    expect(Object.keys(EXPECTED).sort()).toEqual(names.sort());
  });

  it('is "no guard" when our hooks never reported', () => {
    expect(replay('success-tools', { hooked: false }).ending).toMatchObject({ kind: 'needs-person', code: 'guard' });
  });

  it('does not depend on lines that are unknown or broken', () => {
    const junk = ['', 'null', '[1]', '{"type":"resu', 'warning: something', { type: 'new_kind' }, { type: 'user' }];
    const lines = recorded('limit-five-hour').flatMap((line) => [line, ...junk]);
    expect(replay('limit-five-hour', { lines })).toEqual(replay('limit-five-hour'));
  });

  it('stands when the process then lingers or is stopped', () => {
    for (const ending of ['lingered', 'stopped', 'lost', 'timeout'])
      expect(replay('success-text', { job: { ending, exitCode: null } }).ending).toEqual(FINISHED);
  });
});

describe('text about limits', () => {
  const NOTICE = "You've hit your session limit · resets 4pm (UTC)";
  const chatter = [
    { type: 'system', subtype: 'init' },
    { type: 'user', message: { content: [{ type: 'tool_result', is_error: true, content: NOTICE }] } },
    { type: 'assistant', message: { model: 'claude-opus-5-6', content: [{ type: 'text', text: NOTICE }] } },
  ];

  it("means nothing from a tool or the model, and a pause in the CLI's own words", () => {
    const success = { type: 'result', subtype: 'success', is_error: false, result: NOTICE };
    expect(replay('success-text', { lines: [...chatter, success] }).ending).toEqual(FINISHED);
    expect(replay('success-text', { lines: chatter, job: { ending: 'timeout' } }).ending.kind).toBe('failed');
    expect(endingOfWords(NOTICE)).toMatchObject({ kind: 'no-capacity', resetsAt: Date.parse('2026-12-25T16:00Z') });
  });

  it('is a pause when the notice is all that a turn produced, even if the CLI calls that success', () => {
    const notice = { type: 'assistant', message: { model: '<synthetic>', content: [{ type: 'text', text: NOTICE }] } };
    const lines = [chatter[0], notice, { type: 'result', subtype: 'success', is_error: false, result: NOTICE }];
    expect(replay('success-text', { lines }).ending.kind).toBe('no-capacity');
  });

  it.each([
    ['Claude AI usage limit reached|1798202988', { kind: 'no-capacity', resetsAt: 1798202988000 }],
    ['5-hour limit reached ∙ resets 3am', { kind: 'no-capacity', resetsAt: expect.any(Number) }],
    ["You've hit your weekly limit", { kind: 'no-capacity', resetsAt: null }],
    ['Server is temporarily limiting requests (not your usage limit)', THROTTLED],
    ["You've hit your monthly spend limit", { kind: 'needs-person', code: 'credit' }],
    ['Credit balance is too low', { kind: 'needs-person', code: 'credit' }],
    ['OAuth token has expired · Please run /login', { kind: 'needs-person', code: 'login' }],
  ])('%s', (text, ending) => {
    expect(endingOfWords(text)).toMatchObject(ending);
    expect(endingOfWords(text, { api_error_status: 429 })).toMatchObject(ending);
  });

  it('keeps a reset that has just passed, so that the run probes and does not sleep a day', () => {
    const now = 1798202988000 + 60_000;
    expect(replay('limit-five-hour', { now }).ending).toMatchObject({ resetsAt: 1798202988000 });
  });
});

describe("the account's use", () => {
  it('shows paid overage only when it is in use', () => {
    const names = ['limit-allowed', 'limit-warning', 'limit-overage-in-use'];
    expect(names.map((name) => replay(name).usage?.overage)).toEqual([false, false, true]);
  });

  it('gives each window with its reset', () => {
    expect(replay('limit-five-hour').usage?.windows).toEqual([{ name: 'five_hour', used: 1, resetsAt: 1798202988000 }]);
    expect(replay('success-text').usage).toBeNull();
  });
});

describe('cost', () => {
  it("leaves out what the conversation's earlier turns were charged", () => {
    const first = replay('resume-1-first').costUsd!;
    expect([first, replay('resume-2-second', { countedUsd: first }).costUsd]).toEqual([0.003, 0.003]);
    expect(recorded('resume-2-second').at(-1).total_cost_usd).toBe(0.006);
  });

  it("is never less than the turn's own spending", () => {
    expect(replay('resume-2-second', { countedUsd: 5 }).costUsd).toBe(0.003);
  });

  it('counts once when a process prints several results', () => {
    expect(replay('background-task-finishes').costUsd).toBe(0.018);
  });

  it('is unknown when the CLI was killed, or has no price for the model', () => {
    expect(replay('sigkill-mid-tool').costUsd).toBeNull();
    const lines = worded('', { total_cost_usd: 1, modelUsage: { other: { costUSD: 1, costBasis: 'unknown' } } });
    expect(replay('success-text', { lines }).costUsd).toBeNull();
  });
});
