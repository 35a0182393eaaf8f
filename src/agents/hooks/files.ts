import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeJson, writeText } from '../../platform/files/files.js';
import { packagePath } from '../../platform/package.js';
import type { Env } from '../../platform/processes/variables.js';
import { shellQuote } from '../../platform/text.js';
import type { TurnRequest } from '../drivers/driver.js';
import type { GuardPolicy } from '../guard/policy.js';
import type { RequiredOutputsFile } from '../outputs/check-turn.js';

export interface HookInputs {
  required: Omit<RequiredOutputsFile, 'outputsDir' | 'projectDir'>;
  policy: GuardPolicy;
  outputsDir: string;
  env: Env;
  /** The path of Node where the turn runs. The default is the Node that runs storyrun. */
  node?: string;
}

/**
 * The command line for one of storyrun's scripts. It does not depend on the project's PATH, and leaves out the loaders
 * that the project's NODE_OPTIONS may name.
 */
export const ownScript = (path: string, node = process.execPath): string[] => [
  '/usr/bin/env',
  'NODE_OPTIONS=',
  node,
  packagePath(path),
];

/**
 * The same for a script that starts an agent, and gives it NODE_OPTIONS back with `withNodeOptions`. The job itself
 * saves the value, so that it is the one that the sandbox let through.
 */
export const ownProgram = (path: string, node?: string): string[] => [
  ...['/bin/sh', '-c', 'export STORYRUN_NODE_OPTIONS="$NODE_OPTIONS"; exec "$@"', 'storyrun'],
  ...ownScript(path, node),
];

/** The only part of a turn's hook folder that the hooks write to. */
export const remindersDir = (dir: string): string => join(dir, 'reminders');

/**
 * Writes the files that a turn's hooks and `storyrun check` need into `dir`, which belongs to this turn alone and which
 * the agent may not write. Returns the hooks, and `env` as the agent should get it. The required outputs are stored as
 * `debt.json`, and the manual names STORYRUN_DEBT, so both names stay.
 */
export async function writeHookFiles(
  dir: string,
  { required, policy, outputsDir, env, node = process.execPath }: HookInputs,
): Promise<Pick<TurnRequest, 'hooks' | 'env'>> {
  const script = (path: string): string[] => ownScript(path, node);
  const requiredFile = join(dir, 'debt.json');
  const policyFile = join(dir, 'policy.json');
  const bin = join(dir, 'bin');
  const shim = `#!/bin/sh\nexec ${script('bin/storyrun.js').map(shellQuote).join(' ')} "$@"\n`;
  await Promise.all([
    writeJson(requiredFile, { ...required, outputsDir, projectDir: policy.projectDir } satisfies RequiredOutputsFile),
    writeJson(policyFile, policy),
    mkdir(remindersDir(dir), { recursive: true }),
    writeText(join(bin, 'storyrun'), shim, { mode: 0o755 }),
  ]);
  return {
    hooks: {
      guard: [...script('dist/guard.cjs'), policyFile],
      turnEnd: [...script('dist/agents/hooks/turn-end.js'), requiredFile],
    },
    // `bin` comes first, so that `storyrun check` is this version even if another is installed. It holds no other
    // program.
    env: {
      ...env,
      PATH: `${bin}:${env.PATH || '/usr/bin:/bin'}`,
      STORYRUN_OUTPUTS: outputsDir,
      STORYRUN_DEBT: requiredFile,
    },
  };
}
