import { join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';
import type { SandboxNeeds } from '../../../platform/sandbox/needs.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import { loginFor, usesOpenAiLogin } from './login.js';

const OPENAI = {
  variables: ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN', 'OPENAI_ORGANIZATION', 'OPENAI_PROJECT'],
  hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
};

/** The sandbox does not need the person's config file, because a turn gets the relevant settings as flags. */
export function codexNeeds(agent: AgentConfig, env: Env): SandboxNeeds {
  const login = loginFor(env);
  const { provider, settings } = login;
  const isOpenAi = usesOpenAiLogin(login);
  const urls = [provider?.base_url, settings.openai_base_url, settings.chatgpt_base_url];
  const own = [provider?.env_key, ...Object.values(provider?.env_http_headers ?? {})];
  // `login status` ignores a key in a variable and other providers, so in those cases only check that Codex starts.
  const question = isOpenAi && !login.env.CODEX_API_KEY ? ['login', 'status'] : ['--version'];
  return {
    loginCheck: { argv: [...(agent.command ?? ['codex']), ...question], env: login.env },
    folder: { variable: 'CODEX_HOME', logins: isOpenAi ? [{ file: join(login.home, 'auth.json') }] : [] },
    variables: [...(isOpenAi ? OPENAI.variables : []), ...own.flatMap((name) => name ?? [])],
    hosts: [...(isOpenAi ? OPENAI.hosts : []), ...urls.flatMap((url) => url ?? [])],
  };
}
