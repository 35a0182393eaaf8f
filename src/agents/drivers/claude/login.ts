import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../../platform/processes/variables.js';
import type { AgentConfig } from '../../../project/config/schema.js';

/**
 * When storyrun is started from inside Claude Code, these variables describe that outer session. Turns do not get them.
 */
const SESSION_VARIABLE =
  /^(CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|JOB_DIR|PLUGIN_(ROOT|DATA)|AGENT_SDK_.*|BG_.*)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|TASK_LIST_ID|(CHILD|BRIDGE)_SESSION.*|SESSION_.*|MESSAGING_.*|RESUME_.*|.*_FILE_DESCRIPTOR))$/;

/** Credentials, gateways, cloud providers, and the proxies and certificates that lead to them. */
const LOGIN_VARIABLE =
  /^(ANTHROPIC_.*|AWS_.*|AZURE_.*|GOOGLE_.*|GCLOUD_PROJECT|CLOUD_ML_REGION|VERTEX_REGION_.*|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|DISABLE_(TELEMETRY|ERROR_REPORTING)|CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_.*)|SKIP_.*_AUTH|CLIENT_(CERT|KEY).*|CERT_STORE|API_KEY_HELPER_TTL_MS|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS)))$/i;

/**
 * Settings that hold a shell command. Each is passed in the variable named here, because the command may contain a
 * secret that must not show on a command line.
 */
const LOGIN_HELPERS = {
  apiKeyHelper: 'STORYRUN_API_KEY_HELPER',
  awsAuthRefresh: 'STORYRUN_AWS_AUTH_REFRESH',
  awsCredentialExport: 'STORYRUN_AWS_CREDENTIAL_EXPORT',
  gcpAuthRefresh: 'STORYRUN_GCP_AUTH_REFRESH',
};

const userSettingsSchema = z.looseObject({ env: z.record(z.string(), z.coerce.string()).catch({}) });

export interface Login {
  /** The program, with the flags that choose which settings it reads. */
  argv: string[];
  env: Env;
  /** The value for `--settings`. It holds no secret. */
  settings: Record<string, string>;
}

function userSettings(env: Env): z.infer<typeof userSettingsSchema> {
  const folder = env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');
  try {
    return userSettingsSchema.parse(JSON.parse(readFileSync(join(folder, 'settings.json'), 'utf8')));
  } catch {
    // The CLI, too, ignores a settings file that it cannot read.
    return { env: {} };
  }
}

/** Makes the CLI read the repository's settings and, of the person's own settings, only what it needs to log in. */
export function loginFor(agent: AgentConfig, inherited: Env): Login {
  const user = userSettings(inherited);
  const env = Object.fromEntries([
    ...Object.entries(inherited).filter(([name]) => !SESSION_VARIABLE.test(name)),
    ...Object.entries(user.env).filter(([name]) => LOGIN_VARIABLE.test(name)),
  ]);
  const settings: Login['settings'] = {};
  for (const [setting, variable] of Object.entries(LOGIN_HELPERS)) {
    const command = user[setting];
    if (typeof command !== 'string' || !command) continue;
    env[variable] = command;
    settings[setting] = `eval "$${variable}"`;
  }
  // With no sources at all, the repository's CLAUDE.md would be dropped too.
  return { argv: [...(agent.command ?? ['claude']), '--setting-sources', 'project'], env, settings };
}

export const statusCommand = ({ argv, settings }: Login): string[] => [
  ...argv,
  ...['--settings', JSON.stringify(settings), 'auth', 'status'],
];
