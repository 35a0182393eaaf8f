import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentConfig } from '../../core/config.js';
import type { SandboxNeeds } from '../../core/sandbox/needs.js';
import type { Env } from '../../host/jobs/job.js';
import { loginFor } from './login.js';

const VARIABLES = ['ANTHROPIC_*', 'CLAUDE_CODE_*', 'DISABLE_TELEMETRY', 'DISABLE_ERROR_REPORTING', 'API_TIMEOUT_MS'];
const HOSTS = ['api.anthropic.com', 'platform.claude.com', 'claude.ai'];

/** A cloud's credentials open more than a model, so they pass only when the model is there. */
const PROVIDERS: Record<string, Omit<SandboxNeeds, 'folder'>> = {
  CLAUDE_CODE_USE_BEDROCK: { variables: ['AWS_*'], hosts: ['*.amazonaws.com'] },
  CLAUDE_CODE_USE_VERTEX: {
    variables: ['GOOGLE_*', 'GCLOUD_PROJECT', 'CLOUD_ML_REGION', 'VERTEX_REGION_*'],
    hosts: ['*.googleapis.com'],
  },
  CLAUDE_CODE_USE_FOUNDRY: { variables: ['AZURE_*'], hosts: ['*.azure.com', 'login.microsoftonline.com'] },
};

const accountSchema = z.object({ primaryApiKey: z.unknown().optional(), oauthAccount: z.unknown().optional() });

/** The rest of this file is the history and the servers of the person's other projects. */
function accountIn(file: string): object {
  try {
    return accountSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return {};
  }
}

export function claudeNeeds(agent: AgentConfig, inherited: Env): SandboxNeeds {
  const { env } = loginFor(agent, inherited);
  const home = env.HOME || homedir();
  const providers = Object.entries(PROVIDERS).flatMap(([name, needs]) =>
    /^(1|true|yes|on)$/i.test(env[name] ?? '') ? needs : [],
  );
  const gateways = Object.entries(env).flatMap(([name, url]) => (/^ANTHROPIC_.*BASE_URL$/.test(name) && url) || []);
  return {
    folder: {
      variable: 'CLAUDE_CONFIG_DIR',
      logins: [join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), '.credentials.json')],
      files: { '.claude.json': JSON.stringify(accountIn(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'))) },
    },
    variables: [...VARIABLES, ...providers.flatMap(({ variables }) => variables)],
    hosts: [...HOSTS, ...gateways, ...providers.flatMap(({ hosts }) => hosts)],
  };
}
