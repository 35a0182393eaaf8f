import { join } from 'node:path';
import { commandDriver } from '../../../src/agents/drivers/command/index.js';
import { workplace, write } from '../turns.js';

const shell = (script: string, env = {}) =>
  workplace(() => ({
    agent: { driver: 'command', command: ['sh', '-c', script] },
    env: { PATH: '/usr/bin:/bin', ...env },
  }));
const said = (...texts: string[]) => texts.map((text) => ({ kind: 'said', text }));

it('gives a program the prompt and its settings, and takes the cost from its last line', async () => {
  const script = `cat; echo "$STORYRUN_EFFORT $STORYRUN_MODEL $STORYRUN_MAX_COST_USD"; echo '{"cost_usd": 1.5}'; echo`;
  const turn = await shell(script).turn({ prompt: 'Say $(this).\n', maxCostUsd: 2 });
  expect(turn).toMatchObject({ ending: { kind: 'finished' }, costUsd: 1.5, conversation: null });
  expect(turn.events).toEqual(said('Say $(this).', 'high sonnet 2'));
});

it("does not pass on an enclosing turn's model or cap", async () => {
  const place = shell('echo "[$STORYRUN_MODEL$STORYRUN_MAX_COST_USD]"', {
    STORYRUN_MODEL: 'outer',
    STORYRUN_MAX_COST_USD: '9',
  });
  expect((await place.turn({ model: undefined })).events).toEqual(said('[]'));
});

it('finishes when the program never reads a long prompt', async () => {
  expect((await shell('true').turn({ prompt: 'x'.repeat(500_000) })).ending).toEqual({ kind: 'finished' });
});

it.each([
  ['nothing', 'true'],
  ['a cost that is not the last line', `echo '{"cost_usd": 1}'; echo more`],
  ['a negative cost', `echo '{"cost_usd": -1}'`],
])('has an unknown cost after %s', async (_, script) => {
  expect((await shell(script).turn()).costUsd).toBeNull();
});

it.each([
  ['2030-01-01T10:00:00+05:30', Date.parse('2030-01-01T04:30Z')],
  ['soon', null],
])('takes exit 75 with resets_at %s as no capacity', async (time, resetsAt) => {
  const turn = await shell(`echo '{"resets_at": "${time}", "cost_usd": 0.5}'; exit 75`).turn();
  expect(turn).toMatchObject({ ending: { kind: 'no-capacity', resetsAt }, costUsd: 0.5 });
});

it('takes any other exit as a failure, whatever the program said about limits', async () => {
  const { ending } = await shell('echo usage limit reached >&2; exit 3').turn();
  expect(ending).toMatchObject({ kind: 'failed', message: 'The agent exited with code 3: usage limit reached' });
});

it('names the limit that ended a silent program', async () => {
  const { ending } = await shell('sleep 600').turn({ job: { idleMs: 200 } });
  expect(ending).toMatchObject({ kind: 'failed', message: expect.stringContaining('idle_timeout_seconds') });
});

it('refuses a program that is missing or not executable', async () => {
  const { tree, env } = shell('');
  write(join(tree, 'plain'), 'true');
  write(join(tree, 'agent'), 'true', 0o755);
  const account = (program: string) => commandDriver.account({ driver: 'command', command: [program] }, env, tree);
  await expect(account('no-such-agent')).rejects.toThrow('no-such-agent was not found on PATH');
  await expect(account('./plain')).rejects.toThrow('is not executable');
  expect((await account('./agent')).key).not.toBe((await account('sh')).key);
});
