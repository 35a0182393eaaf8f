import { readFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../../platform/processes/variables.js';
import { readKeychain } from '../../../platform/sandbox/keychain.js';
import type { KeychainItem, SandboxNeeds } from '../../../platform/sandbox/needs.js';
import { digestOf } from '../../../platform/text.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import { loginFor, statusCommand } from './login.js';

const VARIABLES = ['ANTHROPIC_*', 'CLAUDE_CODE_*', 'DISABLE_TELEMETRY', 'DISABLE_ERROR_REPORTING', 'API_TIMEOUT_MS'];
const HOSTS = ['api.anthropic.com', 'platform.claude.com', 'claude.ai'];

/** Cloud credentials give access to more than a model, so they enter the sandbox only if that cloud hosts the model. */
const PROVIDERS: Record<string, Omit<SandboxNeeds, 'folder'>> = {
  CLAUDE_CODE_USE_BEDROCK: { variables: ['AWS_*'], hosts: ['*.amazonaws.com'] },
  CLAUDE_CODE_USE_VERTEX: {
    variables: ['GOOGLE_*', 'GCLOUD_PROJECT', 'CLOUD_ML_REGION', 'VERTEX_REGION_*'],
    hosts: ['*.googleapis.com'],
  },
  CLAUDE_CODE_USE_FOUNDRY: { variables: ['AZURE_*'], hosts: ['*.azure.com', 'login.microsoftonline.com'] },
};

const accountSchema = z.object({ primaryApiKey: z.unknown().optional(), oauthAccount: z.unknown().optional() });

/** Reads only the account from .claude.json. The rest is the history and the servers of the person's other projects. */
function accountIn(file: string): object {
  try {
    return accountSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  } catch {
    return {};
  }
}

/** On macOS a subscription is kept under the `-credentials` name, and a Console login's API key under the bare one. */
function keychainItem(name: '' | '-credentials', env: Env): KeychainItem {
  const folder = env.CLAUDE_CONFIG_DIR ? `-${digestOf(env.CLAUDE_CONFIG_DIR.normalize('NFC')).slice(0, 8)}` : '';
  return { service: `Claude Code${name}${folder}`, account: env.USER || userInfo().username };
}

export function claudeNeeds(agent: AgentConfig, inherited: Env, platform: string = process.platform): SandboxNeeds {
  const login = loginFor(agent, inherited);
  const { env } = login;
  const hasKeychain = platform === 'darwin';
  const primaryApiKey = hasKeychain ? readKeychain(keychainItem('', env), env) : undefined;
  const home = env.HOME || homedir();
  const providers = Object.entries(PROVIDERS).flatMap(([name, needs]) =>
    /^(1|true|yes|on)$/i.test(env[name] ?? '') ? needs : [],
  );
  const gateways = Object.entries(env).flatMap(([name, url]) => (/^ANTHROPIC_.*BASE_URL$/.test(name) && url) || []);
  return {
    folder: {
      variable: 'CLAUDE_CONFIG_DIR',
      logins: [
        {
          file: join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), '.credentials.json'),
          keychain: hasKeychain ? keychainItem('-credentials', env) : undefined,
        },
      ],
      files: {
        '.claude.json': JSON.stringify({
          primaryApiKey,
          ...accountIn(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')),
        }),
      },
    },
    loginCheck: { argv: statusCommand(login), env },
    variables: [...VARIABLES, ...providers.flatMap(({ variables }) => variables)],
    hosts: [...HOSTS, ...gateways, ...providers.flatMap(({ hosts }) => hosts)],
  };
}
