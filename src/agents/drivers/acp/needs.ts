import { join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';
import type { SandboxNeeds } from '../../../platform/sandbox/needs.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import { examination } from './invocation.js';
import { knownAgent } from './known.js';
import { loginFor } from './login.js';

const MODEL_URL = /(?:base_?url|endpoint)"?[=:] ?"?(https?:\/\/[^\s"]+)/gi;

export function acpNeeds(agent: AgentConfig, env: Env): SandboxNeeds {
  const loginCheck = examination(agent, env);
  const known = knownAgent(agent.command);
  if (!known) return { loginCheck, variables: [], hosts: [] };

  const { folder, settings, variables, loaded } = loginFor(known, env);
  const { copy, variable } = known.settings;
  const expanded = settings.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '');
  const texts = [expanded, ...Object.entries({ ...loaded, ...variables }).map((entry) => entry.join('='))];
  return {
    loginCheck,
    folder: {
      inHome: known.folder.inHome,
      logins: known.logins.map((name) => ({ file: join(folder, name) })),
      files: { [copy]: settings },
      ...(variable && { variable, pointsTo: copy }),
    },
    variables: [...Object.keys(variables), ...Object.keys(known.env)],
    hosts: [...known.hosts, ...[...texts.join('\n').matchAll(MODEL_URL)].map(([, url = '']) => url)],
  };
}
