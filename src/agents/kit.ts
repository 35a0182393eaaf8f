import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeJson, writeText } from '../platform/files/files.js';
import { packagePath } from '../platform/package.js';
import type { Env } from '../platform/processes/variables.js';
import { shellQuote } from '../platform/text.js';
import type { TurnRequest } from './drivers/driver.js';
import type { GuardPolicy } from './guard/policy.js';
import type { RequiredOutputsFile } from './outputs/check-turn.js';

export interface KitContents {
  required: Omit<RequiredOutputsFile, 'outputsDir' | 'projectDir'>;
  policy: GuardPolicy;
  outputsDir: string;
  env: Env;
  /** Default: our own. */
  node?: string;
}

/** Runs a script of ours whatever the project's PATH holds, and without the loaders that its NODE_OPTIONS may name. */
export const ownScript = (path: string, node = process.execPath): string[] => [
  '/usr/bin/env',
  'NODE_OPTIONS=',
  node,
  packagePath(path),
];

/** The one part of a kit that its hooks write. */
export const remindersDir = (kit: string): string => join(kit, 'reminders');

/**
 * Writes what a turn's hooks and `storyrun check` need into `dir`, which belongs to this turn alone and is not the
 * agent's to write. Returns the hooks, and `env` as the agent should get it.
 */
export async function layOutKit(
  dir: string,
  { required, policy, outputsDir, env, node = process.execPath }: KitContents,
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
    // First, so that `check` is this engine's even beside another version. The folder shadows no other program.
    env: {
      ...env,
      PATH: `${bin}:${env.PATH || '/usr/bin:/bin'}`,
      STORYRUN_OUTPUTS: outputsDir,
      STORYRUN_DEBT: requiredFile,
    },
  };
}
