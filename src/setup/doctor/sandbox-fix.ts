// Finds out whether a project fails only in the sandbox, and which setting would fix that.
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
import { inTemporaryClone, type TrialSetup } from './temporary-clone.js';

const OUTPUT_BYTES = 200_000;
/** Variables that are never the cause: the sandbox sets them itself, or they only describe the shell. */
const NEVER_WITHHELD = /^(HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|STORYRUN_.*|(HTTPS?|NO)_PROXY|.*\W.*)$/i;

export interface SandboxFix {
  message: string;
  /** The `sandbox` key with which the project passes, to paste into the config. */
  lines: string;
}

function withheldFrom({ project, config, env }: TrialSetup): Withheld {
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
      // A container engine's socket is never suggested, because it gives full control of the machine.
      if (isTooWide || isSettled || /(docker|podman|containerd)/.test(path) || !existsSync(path)) return undefined;
      return isUnder(path, home) ? `~${path.slice(home.length)}` : path;
    },
  };
}

export const outputOf = async ({ log, evidence = [] }: Pick<Check, 'log' | 'evidence'>): Promise<string> =>
  [...evidence, log ? await readTail(log, OUTPUT_BYTES) : ''].join('\n');

const inSandbox = <T>(
  trying: TrialSetup,
  sandbox: Config['sandbox'],
  trial: (context: GateContext) => Promise<T>,
): Promise<T> => inTemporaryClone({ ...trying, config: { ...trying.config, sandbox } }, trial);

export function tryWithoutSandbox<T>(trying: TrialSetup, trial: (context: GateContext) => Promise<T>): Promise<T> {
  say('That failed in the sandbox. Trying once without it, to see whether the sandbox is the cause.', 'dim');
  return inSandbox(trying, 'none', trial);
}

/**
 * Finds the sandbox settings that make `trial` pass. It must pass without the sandbox, and have failed in it with
 * `output`.
 */
export async function findSandboxFix(
  trying: TrialSetup,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxFix> {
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

/** Looks into a `trial` that has failed with `output`. Returns undefined if the sandbox is off or is not the cause. */
export async function diagnoseSandbox(
  trying: TrialSetup,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxFix | undefined> {
  const isCause = hasSandbox(trying.config) && (await tryWithoutSandbox(trying, trial)).passed;
  return isCause ? findSandboxFix(trying, output, trial) : undefined;
}
