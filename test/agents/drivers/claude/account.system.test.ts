import { claudeAccount } from '../../../../src/agents/drivers/claude/account.js';
import { claudeWorkplace } from '../../turns.js';

const CLAUDE = { driver: 'claude' } as const;

it('says that an API key pays when it outranks a subscription, and tells accounts apart by credential, not by folder', async () => {
  const place = await claudeWorkplace([{ text: 'Done.', times: 2 }], 'subscriber');
  const withKey = { ...place.env, ANTHROPIC_API_KEY: 'dummy-key' };
  const accounts = [];
  for (const env of [place.env, withKey]) {
    accounts.push(await claudeAccount(CLAUDE, env, place.tree));
    await place.turn({ env });
  }
  expect(place.requests.map(({ credential }) => credential)).toEqual(['dummy-token', 'dummy-key']);
  expect(accounts.map(({ payer }) => payer)).toEqual([
    'the subscription behind CLAUDE_CODE_OAUTH_TOKEN',
    'the API key in ANTHROPIC_API_KEY, which outranks any subscription',
  ]);
  expect(JSON.stringify(accounts)).not.toContain('dummy');

  const keyOf = async (env, cwd: string) => (await claudeAccount(CLAUDE, env, cwd)).key;
  expect(await keyOf(withKey, place.outputs)).toBe(accounts[1].key);
  expect(await keyOf({ ...withKey, ANTHROPIC_API_KEY: 'dummy-other' }, place.tree)).not.toBe(accounts[1].key);
  expect(place.requests).toHaveLength(2);
});

it.each([
  ['no login', undefined, 'is not logged in'],
  ['no CLI', ['no-such-claude'], 'was not found'],
  ['another program', ['true'], 'did not name a version'],
  ['an old CLI', ['sh', '-c', 'echo "2.1.99 (Claude Code)"'], 'too old'],
])('refuses %s, and names the next step', async (_, command, message) => {
  const { env, tree } = await claudeWorkplace([], 'none');
  await expect(claudeAccount({ ...CLAUDE, command }, env, tree)).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(message),
    next: expect.any(String),
  });
});
