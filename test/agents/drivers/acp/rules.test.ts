import { classify } from '../../../../src/agents/drivers/acp/classify.js';
import { knownAgent } from '../../../../src/agents/drivers/acp/known.js';
import { acpReader } from '../../../../src/agents/drivers/acp/reader.js';
import { endedAs } from '../../../../src/platform/jobs/job.js';
import { configSchema } from '../../../../src/project/config/schema.js';
import { settingsFor } from '../../../../src/project/plan/plan.js';

const limit = (resetsAt: number | null) => ({ kind: 'no-capacity', resetsAt });
const person = (code: string) => ({ kind: 'needs-person', code });

it.each([
  [429, 'You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.', limit(7_384_000)],
  [429, 'You have exhausted your daily quota on this model.', limit(null)],
  [
    429,
    'You exceeded your current quota, please check your plan and billing details. Please retry in 40s.',
    limit(40_000),
  ],
  [
    -32603,
    'Internal error: You exceeded your current quota, please check your plan and billing details.',
    person('credit'),
  ],
  [-32603, 'Internal error: Your credit balance is too low', person('credit')],
  [-32603, 'Rate limit reached. Try again in 3 hours.', limit(10_800_000)],
  [-32603, 'Rate limit reached for this API key. Try again in 20s.', { kind: 'throttled' }],
  [429, 'Resource has been exhausted (e.g. check quota).', { kind: 'throttled' }],
  [429, 'Slow down', { kind: 'throttled' }],
  [-32603, 'Internal error: Overloaded', { kind: 'throttled' }],
  [500, 'exception TypeError: fetch failed sending request', limit(null)],
  [400, 'API key not valid. Please pass a valid API key.', person('login')],
  [-32000, 'Please sign in', person('login')],
  [404, 'Requested entity was not found.', person('model')],
  [-32603, 'Internal error: prompt is too long', { kind: 'failed', resumable: false }],
  [-32603, 'Internal error: x is not a function', { kind: 'failed', resumable: true }],
])('reads the error %d "%s"', (code, message, ending) => {
  expect(classify({ during: 'prompt', code, message }, '', 0)).toMatchObject(ending);
});

it('does not read a limit into what a crashed agent last printed', () => {
  const message = 'The agent exited with code 1: at checkQuota (api-key.js:3)';
  expect(classify({ during: 'start', message }, '', 0)).toMatchObject({ kind: 'failed' });
});

it('charges a resumed conversation only what is new, and takes a cost of 0 as unknown', () => {
  const costOf = (usd: number) => {
    const reader = acpReader({ id: 'a', resume: true, countedUsd: 2 });
    const lines = [
      { type: 'said', text: 'Hi' },
      { type: 'cost', usd },
      { type: 'ended', stop: 'end_turn' },
    ];
    for (const line of lines) reader.read(JSON.stringify(line));
    return reader.conclude(endedAs('lingered', 0), '', 0).costUsd;
  };
  expect([costOf(2.5), costOf(0)]).toEqual([0.5, null]);
});

it.each([
  [['npx', '-y', '@google/gemini-cli@latest', '--acp'], 'Gemini CLI'],
  [['/opt/bin/opencode', 'acp'], 'OpenCode'],
  [['opencode', 'acp', '--model', 'google/gemini'], 'OpenCode'],
  [['goose', 'acp', '--provider', 'gemini'], undefined],
])('knows %j as %s', (command, name) => {
  expect(knownAgent(command)?.name).toBe(name);
});

it("keeps one agent's model from another on the same driver", () => {
  const [gemini, opencode] = [
    ['gemini', '--acp'],
    ['opencode', 'acp'],
  ].map((command) => ({ driver: 'acp', command }));
  const stages = { verifier: { agent: opencode }, tester: { agent: gemini } };
  const config = configSchema.parse({ test_command: 'x', agent: gemini, model: 'pro', stages });
  expect(['tester', 'verifier'].map((name) => settingsFor(config, { name }).model)).toEqual(['pro', undefined]);
});
