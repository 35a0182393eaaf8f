import { join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../../platform/errors.js';
import { readJsonIfExists } from '../../../platform/files/files.js';
import type { Env } from '../../../platform/processes/variables.js';
import { digestOf, oneLine, printable } from '../../../platform/text.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import type { Account } from '../driver.js';
import { ask, requireCli, withCause, type Cli } from '../program.js';
import { loginFor, usesOpenAiLogin, type Login } from './login.js';

const CODEX: Cli = {
  name: 'Codex',
  version: /codex-cli (\d+\.\d+\.\d+)/,
  oldest: '0.177.3',
  ifMissing: "Install it with `npm install -g @openai/codex`, or set the agent's command in .harness/config.yaml.",
  ifOld: 'Run `npm install -g @openai/codex`.',
};

const storedSchema = z.object({ tokens: z.object({ account_id: z.string() }) });

/** Who pays, and the values that tell this account from another of its kind. */
interface Credential {
  payer: string;
  identity: unknown[];
  subscription?: boolean;
}

function providersCredential({ provider, settings, env, home }: Login): Credential {
  const payer = `your account with the provider ${settings.model_provider}`;
  const variable = provider?.env_key;
  if (variable && !env[variable]) {
    throw new UserError(`Codex has no key for the provider ${settings.model_provider}: ${variable} is not set.`, {
      next: `Set it, or choose another model_provider in ${join(home, 'config.toml')}.`,
    });
  }
  return { payer, identity: [settings.model_provider, provider?.base_url, variable && env[variable]] };
}

async function openAiCredential(command: string[], { env, home }: Login, cwd: string): Promise<Credential> {
  // `login status` does not look at this variable, though a turn does.
  if (env.CODEX_API_KEY)
    return { payer: 'the API key in CODEX_API_KEY, which outranks any ChatGPT plan', identity: [env.CODEX_API_KEY] };
  const { ok, stdout, why } = await ask([...command, 'login', 'status'], env, cwd);
  if (!ok && /Not logged in/.test(why)) {
    throw new UserError('Codex is not logged in.', {
      next: 'Run `codex login`, or set CODEX_API_KEY. Codex does not read OPENAI_API_KEY.',
    });
  }
  if (!ok) {
    throw new UserError(withCause('Codex did not say whether it is logged in', why), {
      next: 'Run `codex login status` to see what is wrong.',
    });
  }
  const said = `${stdout}\n${why}`;
  if (env.CODEX_ACCESS_TOKEN)
    return { payer: 'the account behind CODEX_ACCESS_TOKEN', identity: [env.CODEX_ACCESS_TOKEN] };
  const maskedKey = /API key.* - (\S+)/.exec(said)?.[1];
  if (maskedKey) return { payer: 'the API key of your Codex login', identity: [maskedKey] };
  const stored = await readJsonIfExists(join(home, 'auth.json')).catch(() => undefined);
  return {
    payer: said.includes('ChatGPT') ? 'your ChatGPT plan' : 'your Codex login',
    subscription: said.includes('ChatGPT'),
    identity: [storedSchema.safeParse(stored).data?.tokens.account_id ?? home],
  };
}

export async function codexAccount(agent: AgentConfig, inherited: Env, cwd: string): Promise<Account> {
  const command = agent.command ?? ['codex'];
  const login = loginFor(inherited);
  await requireCli(CODEX, command, login.env, cwd);
  const { payer, identity, subscription } = usesOpenAiLogin(login)
    ? await openAiCredential(command, login, cwd)
    : providersCredential(login);
  return {
    key: `codex-${digestOf(JSON.stringify([login.settings.openai_base_url, ...identity])).slice(0, 16)}`,
    payer: oneLine(printable(payer)),
    subscription,
    unpriced: true,
  };
}
