import { z } from 'zod';
import { UserError } from '../../../platform/errors.js';
import { parseJson } from '../../../platform/json.js';
import type { Env } from '../../../platform/processes/variables.js';
import { digestOf, oneLine, printable } from '../../../platform/text.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import type { Account } from '../driver.js';
import { ask, requireCli, withCause, type Cli } from '../program.js';
import { loginFor, statusCommand } from './login.js';

const CLAUDE: Cli = {
  name: 'Claude Code',
  version: /(\d+\.\d+\.\d+)\S* \(Claude Code\)/,
  oldest: '2.1.295',
  ifMissing:
    'Install it with `npm install -g @anthropic-ai/claude-code`, or set agent.command in .harness/config.yaml. For Codex, write `agent: { driver: codex }` there.',
  ifOld: 'Run `claude update`.',
};

const statusSchema = z.object({
  loggedIn: z.boolean(),
  authMethod: z.string().nullish(),
  apiProvider: z.string().nullish(),
  apiKeySource: z.string().nullish(),
  configDirectory: z.string().nullish(),
  email: z.string().nullish(),
  orgId: z.string().nullish(),
  subscriptionType: z.string().nullish(),
});
type Status = z.infer<typeof statusSchema>;

/** Who pays, and the values that tell this account from another of its kind. */
function credentialOf(status: Status, env: Env): { payer: string; identity: unknown[]; subscription?: boolean } {
  if (status.authMethod === 'third_party') {
    const where = [env.AWS_PROFILE, env.AWS_REGION, env.ANTHROPIC_VERTEX_PROJECT_ID, env.ANTHROPIC_FOUNDRY_RESOURCE];
    return { payer: `your ${status.apiProvider} account`, identity: [status.apiProvider, ...where] };
  }
  if (env.ANTHROPIC_AUTH_TOKEN) {
    const payer = 'the token in ANTHROPIC_AUTH_TOKEN, which outranks any subscription';
    return { payer, identity: [env.ANTHROPIC_AUTH_TOKEN] };
  }
  if (status.apiKeySource === 'ANTHROPIC_API_KEY') {
    const payer = 'the API key in ANTHROPIC_API_KEY, which outranks any subscription';
    return { payer, identity: [env.ANTHROPIC_API_KEY] };
  }
  if (status.apiKeySource === 'apiKeyHelper') {
    const payer = 'the API key from your apiKeyHelper, which outranks any subscription';
    return { payer, identity: [status.apiKeySource, env.STORYRUN_API_KEY_HELPER] };
  }
  if (env.CLAUDE_CODE_OAUTH_TOKEN) {
    return {
      payer: 'the subscription behind CLAUDE_CODE_OAUTH_TOKEN',
      identity: [env.CLAUDE_CODE_OAUTH_TOKEN],
      subscription: true,
    };
  }
  const plan = ['your Claude', status.subscriptionType, 'subscription'].filter(Boolean).join(' ');
  return {
    payer: status.apiKeySource ? 'the API key of your Claude Console login' : plan,
    identity: [status.apiKeySource, status.orgId, status.email ?? status.configDirectory],
    subscription: !status.apiKeySource,
  };
}

/**
 * Asks the CLI about its login with the same settings and environment as a turn gets, so the answer holds for turns.
 */
export async function claudeAccount(agent: AgentConfig, inherited: Env, cwd: string): Promise<Account> {
  const login = loginFor(agent, inherited);
  const { env } = login;
  await requireCli(CLAUDE, agent.command ?? ['claude'], env, cwd);
  const { stdout, why } = await ask(statusCommand(login), env, cwd);
  const status = statusSchema.safeParse(parseJson(stdout)).data;
  if (!status) {
    throw new UserError(withCause('Claude Code did not say whether it is logged in', why), {
      next: 'Run `claude auth status` to see what is wrong.',
    });
  }
  if (!status.loggedIn) {
    throw new UserError('Claude Code is not logged in.', {
      next: 'Run `claude auth login`, or set ANTHROPIC_API_KEY. A login in .claude/settings.local.json is not read.',
    });
  }
  const { payer, identity, subscription } = credentialOf(status, env);
  return {
    key: `claude-${digestOf(JSON.stringify([env.ANTHROPIC_BASE_URL, ...identity])).slice(0, 16)}`,
    payer: oneLine(printable(payer)),
    subscription,
  };
}
