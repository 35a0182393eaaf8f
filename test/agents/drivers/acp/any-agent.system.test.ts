import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkAccount } from '../../../../src/agents/drivers/index.js';
import { checkLoginInSandbox } from '../../../../src/agents/login-in-sandbox.js';
import { configSchema } from '../../../../src/project/config/schema.js';
import { workplace, write } from '../../turns.js';

const script = fileURLToPath(new URL('../../../support/plain-acp-agent.js', import.meta.url));
const agent = { driver: 'acp' as const, command: [process.execPath, script] };

const plain = () =>
  workplace((home) => {
    for (const name of ['login.json', 'history.txt']) write(join(home, '.plain', name), '{}');
    const env = { PATH: process.env.PATH!, HOME: home, PLAIN_REGION: 'north', PLAIN_TOKEN: 'tok-12345-secret' };
    return { agent, model: undefined, env };
  });

it('masks a secret that arrives a letter at a time, and offers no conversation that cannot be loaded', async () => {
  const turn = await plain().turn({ prompt: 'spell' });
  expect(turn).toMatchObject({ ending: { kind: 'finished' }, conversation: null, costUsd: null });
  expect(turn.events).toEqual([{ kind: 'said', text: 'It is [masked PLAIN_TOKEN].' }]);
});

it('gives results in the order of their actions, and says when the guard was not asked', async () => {
  expect((await plain().turn({ prompt: 'overlap' })).events).toEqual([
    { kind: 'action', tool: 'Bash', detail: 'slow' },
    { kind: 'action', tool: 'Edit', detail: 'quick' },
    { kind: 'result', text: 'first', failed: true },
    { kind: 'result', text: 'second', failed: false },
    { kind: 'notice', text: expect.stringContaining('without asking') },
  ]);
});

it.each([
  ['crash', { kind: 'failed', message: expect.stringMatching(/exited with code 3.*Out of cheese/) }],
  ['refuse', { kind: 'failed', resumable: false }],
  ['spend', { kind: 'over-budget' }],
])('ends the turn of an agent told to %s', async (prompt, ending) => {
  expect((await plain().turn({ prompt, maxCostUsd: 2 })).ending).toMatchObject(ending);
});

it('says what an agent lacks, and why one does not work', async () => {
  const { env, home, tree } = plain();
  expect((await checkAccount(agent, env, tree)).abilities).toMatchObject({
    name: 'Plain 2',
    lacks: expect.arrayContaining([expect.stringContaining('cannot load a conversation')]),
  });
  await expect(checkAccount({ ...agent, command: ['echo', 'hello'] }, env, tree)).rejects.toMatchObject({
    message: 'The ACP agent did not open a conversation: The agent exited with code 0: hello',
    next: expect.stringContaining('Agent Client Protocol mode'),
  });
  await expect(checkAccount({ ...agent, command: ['gemini', '--acp'] }, { PATH: tree }, tree)).rejects.toMatchObject({
    next: expect.stringContaining('npm install -g @google/gemini-cli'),
  });
  rmSync(join(home, '.plain/login.json'));
  await expect(checkAccount(agent, { ...env, AGAIN: '1' }, tree)).rejects.toThrow('The ACP agent is not logged in');
});

it('finds the file and the variable that an unknown agent needs in the sandbox', async () => {
  const { env, tree } = plain();
  const check = (sandbox) => checkLoginInSandbox(agent, configSchema.parse({ test_command: 'x', sandbox }), env, tree);
  await expect(check('auto')).rejects.toMatchObject({
    next: expect.stringContaining(
      'sandbox:\n  variables:\n    - PLAIN_REGION\n  readable_paths:\n    - ~/.plain/login.json',
    ),
  });
  await check({ variables: ['PLAIN_REGION'], readable_paths: ['~/.plain/login.json'] });
});
