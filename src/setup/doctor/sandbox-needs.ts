// Finds out whether a project fails only in the sandbox, and what would cure that.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { GateContext } from '../../gates/context.js';
import { readTail } from '../../platform/files/files.js';
import { treesRootOf } from '../../platform/git/workspace/trees-folder.js';
import { homeDir } from '../../platform/home.js';
import { listeningPorts } from '../../platform/sandbox/listening.js';
import { isUnder } from '../../platform/sandbox/mounts.js';
import {
  describeOpening,
  findOpenings,
  sandboxYaml,
  withOpenings,
  type Attempt,
  type Withheld,
} from '../../platform/sandbox/openings.js';
import { SYSTEM } from '../../platform/sandbox/programs.js';
import { hasSandbox, longFormOf, usesImage } from '../../platform/sandbox/settings.js';
import { passedVariables } from '../../platform/sandbox/variables.js';
import { homePath } from '../../platform/sandbox/view.js';
import { say } from '../../platform/terminal/output.js';
import { listPaths } from '../../platform/text.js';
import type { Config } from '../../project/config/schema.js';
import type { Check } from './checks.js';
import { inTemporaryLab, type Trying } from './gate-context.js';

const OUTPUT_BYTES = 200_000;
/** The sandbox sets these itself, or they only say where the shell is. */
const NEVER_WITHHELD = /^(HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|STORYRUN_.*|(HTTPS?|NO)_PROXY|.*\W.*)$/i;

export interface SandboxNeeds {
  message: string;
  /** The `sandbox` key with which the project passes, to paste into the config. */
  lines: string;
}

function withheldFrom({ project, config, env }: Trying): Withheld {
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
      const isTooWide = [home, project.top, '/tmp', '/run', '/var/run'].some((folder) => isUnder(folder, path));
      const isSettled = [...engines, ...(isUnder(path, home) ? [] : [...SYSTEM, '/proc', '/dev'])].some((folder) =>
        isUnder(path, folder),
      );
      // Whoever reaches a container engine's socket can do anything on the machine.
      if (isTooWide || isSettled || /(docker|podman|containerd)/.test(path) || !existsSync(path)) return undefined;
      return isUnder(path, home) ? `~${path.slice(home.length)}` : path;
    },
  };
}

export const outputOf = async ({ log, evidence = [] }: Pick<Check, 'log' | 'evidence'>): Promise<string> =>
  [...evidence, log ? await readTail(log, OUTPUT_BYTES) : ''].join('\n');

const inSandbox = <T>(
  trying: Trying,
  sandbox: Config['sandbox'],
  trial: (context: GateContext) => Promise<T>,
): Promise<T> => inTemporaryLab({ ...trying, config: { ...trying.config, sandbox } }, trial);

export function tryWithoutSandbox<T>(trying: Trying, trial: (context: GateContext) => Promise<T>): Promise<T> {
  say('That failed in the sandbox. Trying once without it, to see whether the sandbox is the cause.', 'dim');
  return inSandbox(trying, 'none', trial);
}

/** For a `trial` that passes without the sandbox, and has failed in it with `output`. */
export async function findCure(
  trying: Trying,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxNeeds> {
  const { sandbox } = trying.config;
  const needed = await findOpenings(output, withheldFrom(trying), (opened) => {
    say(`Trying in the sandbox with ${listPaths(opened.map(describeOpening))}`, 'dim');
    return inSandbox(trying, withOpenings(sandbox, opened), trial);
  });
  const cause = needed
    ? `which refused ${needed.map(describeOpening).join(', ')}. Agents get what you open, too.`
    : 'and no file, variable or port was found that cures it. Without a sandbox, agents have your rights.';
  return {
    message: `It fails only in the sandbox, ${cause} It passes with this in .harness/config.yaml:`,
    lines: needed ? sandboxYaml(withOpenings(sandbox, needed)) : 'sandbox: none',
  };
}

/** For a `trial` that has failed with `output`. Gives nothing if there is no sandbox, or the trial fails without it too. */
export async function findSandboxNeeds(
  trying: Trying,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxNeeds | undefined> {
  const isCause = hasSandbox(trying.config) && (await tryWithoutSandbox(trying, trial)).passed;
  return isCause ? findCure(trying, output, trial) : undefined;
}
