// What the sandbox keeps from a job, and may be asked to open.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { treesRootOf } from '../git/workspace/trees-folder.js';
import { homeDir } from '../home.js';
import type { Env } from '../processes/variables.js';
import { listeningPorts } from './listening.js';
import { isUnder } from './mounts.js';
import type { Withheld } from './openings.js';
import { SYSTEM } from './programs.js';
import { longFormOf, usesImage, type WithSandbox } from './settings.js';
import { passedVariables } from './variables.js';
import { homePath } from './view.js';

/** Variables that are never the cause: the sandbox sets them itself, or they only describe the shell. */
const NEVER_WITHHELD = /^(HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|STORYRUN_.*|(HTTPS?|NO)_PROXY|.*\W.*)$/i;

export function withheldFrom(config: WithSandbox & { env: Env }, env: Env, checkout: string): Withheld {
  const home = homePath(env);
  const passed = passedVariables(
    env,
    env,
    [...longFormOf(config.sandbox).variables, ...Object.keys(config.env)],
    usesImage(config),
  );
  const engines = [homeDir(env), treesRootOf(homeDir(env))];
  return {
    variables: Object.keys(env).filter((name) => !(name in passed) && !NEVER_WITHHELD.test(name)),
    ports: listeningPorts(env),
    nameOf(written) {
      const path = resolve(written.replace(/^~/, () => home));
      const isTooWide = [home, checkout, '/tmp', '/run', '/var/run'].some((folder) => isUnder(folder, path));
      const isSettled = [...engines, ...(isUnder(path, home) ? [] : [...SYSTEM, '/proc', '/dev'])].some((folder) =>
        isUnder(path, folder),
      );
      // A container engine's socket is never suggested, because it gives full control of the machine.
      if (isTooWide || isSettled || /(docker|podman|containerd)/.test(path) || !existsSync(path)) return undefined;
      return isUnder(path, home) ? `~${path.slice(home.length)}` : path;
    },
  };
}
