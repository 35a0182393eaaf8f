import { join } from 'node:path';
import { codexDriver } from '../../../../src/agents/drivers/codex/index.js';
import { chatGptLogin } from '../../../support/codex.js';
import { codexWorkplace, write } from '../../turns.js';

const accountAt = (place, env = {}, command?: string[]) =>
  codexDriver.account({ driver: 'codex', command }, { ...place.env, ...env }, place.tree);

it('says who pays, and gives each account a key of its own that holds no secret', async () => {
  const place = await codexWorkplace([], { login: 'chatgpt' });
  const auth = join(place.home, '.codex/auth.json');
  const accounts = [await accountAt(place), await accountAt(place, { CODEX_API_KEY: 'dummy-key' })];
  expect(await accountAt(place)).toEqual(accounts[0]);
  write(auth, chatGptLogin('account-2'));
  accounts.push(await accountAt(place));
  write(auth, { OPENAI_API_KEY: 'sk-dummy-0123456789abcdef' });
  accounts.push(await accountAt(place), await accountAt(await codexWorkplace([])));

  expect(accounts.map(({ payer }) => payer)).toEqual([
    'your ChatGPT plan',
    'the API key in CODEX_API_KEY, which outranks any ChatGPT plan',
    'your ChatGPT plan',
    'the API key of your Codex login',
    'your account with the provider scripted',
  ]);
  expect(new Set(accounts.map(({ key }) => key)).size).toBe(5);
  expect(JSON.stringify(accounts)).not.toContain('dummy');
  expect(place.requests).toEqual([]);
});

it('refuses a missing login, key or program, an old version and a broken config', async () => {
  const place = await codexWorkplace([], { login: 'none' });
  await expect(accountAt(place, { OPENAI_API_KEY: 'dummy-key' })).rejects.toMatchObject({
    message: 'Codex is not logged in.',
    next: expect.stringContaining('does not read OPENAI_API_KEY'),
  });
  await expect(accountAt(await codexWorkplace([]), { SCRIPTED_KEY: '' })).rejects.toThrow('SCRIPTED_KEY is not set');
  await expect(accountAt(place, {}, ['no-codex'])).rejects.toThrow('Codex was not found');
  await expect(accountAt(place, {}, ['sh', '-c', 'echo codex-cli 0.99.0'])).rejects.toThrow('0.99.0 is too old');
  write(join(place.home, '.codex/config.toml'), 'model_provider = ');
  await expect(accountAt(place)).rejects.toThrow(/config\.toml, cannot be read/);
});

it("asks a sandbox for OpenAI's login and hosts only when the model is there", async () => {
  const [plan, gateway] = [await codexWorkplace([], { login: 'chatgpt' }), await codexWorkplace([])];
  expect(codexDriver.needs({ driver: 'codex' }, plan.env)).toMatchObject({
    folder: { variable: 'CODEX_HOME', logins: [{ file: join(plan.home, '.codex/auth.json') }] },
    hosts: expect.arrayContaining(['chatgpt.com', 'auth.openai.com']),
  });
  const needs = codexDriver.needs({ driver: 'codex' }, gateway.env);
  expect(needs).toMatchObject({ folder: { logins: [] }, variables: ['SCRIPTED_KEY'] });
  expect(needs.hosts.every((host) => host.startsWith(gateway.url))).toBe(true);
});
