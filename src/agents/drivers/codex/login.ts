import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { UserError, hasCode, messageOf } from '../../../platform/errors.js';
import type { Env } from '../../../platform/processes/variables.js';

/** When storyrun is started from inside Codex, these variables describe that outer session. Turns do not get them. */
const SESSION_VARIABLE = /^CODEX_(THREAD_ID|SESSION_ID|SANDBOX.*|CI|INTERNAL_.*)$/;

const text = z.string().optional();
const table = z.record(z.string(), z.string()).optional();

const providerSchema = z.looseObject({
  base_url: text,
  env_key: text,
  requires_openai_auth: z.boolean().optional(),
  experimental_bearer_token: text,
  http_headers: table,
  env_http_headers: table,
});
type Provider = z.infer<typeof providerSchema>;

/** The parts of the person's config that turns keep: where the model is, how to log in, and their privacy choices. */
const configSchema = z.object({
  model_provider: text,
  model_providers: z.record(z.string(), providerSchema).optional(),
  openai_base_url: text,
  chatgpt_base_url: text,
  cli_auth_credentials_store: text,
  forced_login_method: text,
  forced_chatgpt_workspace_id: z.unknown().optional(),
  analytics: z.unknown().optional(),
  feedback: z.unknown().optional(),
});
type Settings = z.infer<typeof configSchema>;

export interface Login {
  /** Where Codex keeps its login and its conversations. */
  home: string;
  env: Env;
  /** These go on the command line, so they hold no token and no header. */
  settings: Settings;
  /** Undefined for a provider that is built into Codex. */
  provider: Provider | undefined;
}

function userConfig(file: string): Settings {
  try {
    return configSchema.parse(parse(readFileSync(file, 'utf8')));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return {};
    // Going on without the config could send the work to the wrong provider. Only the first line of the error is shown,
    // because the rest quotes the file, which may hold secrets.
    const why = error instanceof z.ZodError ? `${error.issues[0]?.path.join('.')} is not valid` : messageOf(error);
    throw new UserError(`Codex's config, ${file}, cannot be read: ${why.split('\n')[0]}`, { next: 'Correct it.' });
  }
}

/** Moves what may be secret into variables, which other users of the machine cannot see. */
function withoutSecrets(provider: Provider): { provider: Provider; secrets: Env } {
  const { experimental_bearer_token: token, http_headers = {}, ...rest } = provider;
  const secrets: Env = {};
  if (token && !rest.env_key) secrets[(rest.env_key = 'STORYRUN_CODEX_TOKEN')] = token;
  for (const [at, [header, value]] of Object.entries(http_headers).entries()) {
    const name = `STORYRUN_CODEX_SECRET_${at}`;
    secrets[name] = value;
    rest.env_http_headers = { [header]: name, ...rest.env_http_headers };
  }
  return { provider: rest, secrets };
}

export function loginFor(inherited: Env): Login {
  const home = inherited.CODEX_HOME || join(inherited.HOME || homedir(), '.codex');
  const env = Object.fromEntries(Object.entries(inherited).filter(([name]) => !SESSION_VARIABLE.test(name)));
  const { model_providers = {}, ...settings } = userConfig(join(home, 'config.toml'));
  const name = settings.model_provider ?? '';
  const chosen = model_providers[name];
  if (!chosen) return { home, env, settings, provider: undefined };
  const { provider, secrets } = withoutSecrets(chosen);
  return {
    home,
    env: { ...env, ...secrets },
    settings: { ...settings, model_providers: { [name]: provider } },
    provider,
  };
}

/** Whether requests go out under an OpenAI login, and not under a provider's own credentials. */
export const usesOpenAiLogin = ({ provider, settings }: Login): boolean =>
  provider
    ? Boolean(provider.requires_openai_auth && !provider.env_key)
    : (settings.model_provider ?? 'openai') === 'openai';
