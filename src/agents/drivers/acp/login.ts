// Reads what the person has set up for a known agent.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import JSON5 from 'json5';
import { UserError, hasCode, messageOf } from '../../../platform/errors.js';
import type { Env } from '../../../platform/processes/variables.js';
import { matchesVariable } from '../../../platform/sandbox/variables.js';
import { variablesOf } from '../../../platform/secrets/secrets.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import { knownAgent, type KnownAgent } from './known.js';

export interface Login {
  folder: string;
  /** The part of the person's settings that a turn in the sandbox keeps, as JSON. */
  settings: string;
  /** The variables that are set and that choose its account or its model. */
  variables: Env;
  /** The variables that it loads by itself, from a `.env` among its logins. */
  loaded: Env;
}

function settingsIn(file: string, { name }: KnownAgent): Record<string, unknown> {
  try {
    // Both agents allow comments in their settings.
    return JSON5.parse(readFileSync(file, 'utf8').trim() || '{}');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return {};
    // Going on without the settings could send the work to the wrong provider.
    throw new UserError(`${name}'s settings, ${file}, cannot be read: ${messageOf(error)}`, { next: 'Correct them.' });
  }
}

export function loginFor(known: KnownAgent, inherited: Env): Login {
  const env = { ...inherited, HOME: inherited.HOME || homedir() };
  const folder = known.folder.moved(env) || join(env.HOME, known.folder.inHome);
  const all = known.settings.files(folder, env).flatMap((file) => Object.entries(settingsIn(file, known)));
  const settings = JSON.stringify(Object.fromEntries(all.filter(([key]) => known.settings.keys.includes(key))));
  const named = [...settings.matchAll(/(?:\{env:|\$\{?)(\w+)/g)].map(([, name = '']) => name);
  const isOwn = matchesVariable([...known.variables, ...named]);
  const variables = Object.fromEntries(Object.entries(inherited).filter(([name]) => isOwn(name)));
  const dotenv = join(folder, '.env');
  const loaded = known.logins.includes('.env') && existsSync(dotenv) ? variablesOf(readFileSync(dotenv, 'utf8')) : {};
  return { folder, settings, variables, loaded };
}

/** The agent's commands inherit what it loads, and may print it. */
export function loadedVariables({ command }: AgentConfig, env: Env): Env {
  const known = knownAgent(command);
  try {
    return known ? loginFor(known, env).loaded : {};
  } catch {
    // The agent cannot start either, and the check of its account says why.
    return {};
  }
}
