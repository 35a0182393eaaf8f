import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { hasCode, messageOf } from '../errors.js';
import type { Env } from '../processes/variables.js';
import type { JobSpec } from './job.js';
import type { Pipe } from './pipe.js';

/** Starts the job's command in a session of its own, or throws with the cause in a person's words. */
export async function spawnCommand(spec: JobSpec, markers: Env, pipes: Pipe[]): Promise<ChildProcess> {
  const [program = '', ...args] = spec.argv;
  try {
    const stdin = spec.stdinFile === undefined ? 'ignore' : openSync(spec.stdinFile, 'r');
    const child = spawn(program, args, {
      cwd: spec.cwd,
      env: { ...spec.env, ...markers },
      stdio: [stdin, pipes[0]?.writeFd, pipes.at(-1)?.writeFd],
      detached: true,
    });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    throw new Error(`Cannot start ${program}: ${causeOf(error, spec)}`, { cause: error });
  } finally {
    for (const { writeFd } of pipes) closeSync(writeFd);
  }
}

function causeOf(error: unknown, { cwd, stdinFile }: JobSpec): string {
  // Node reports a missing folder as a missing program.
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist.`;
  if (stdinFile !== undefined && !existsSync(stdinFile)) return `its input ${stdinFile} does not exist.`;
  if (hasCode(error, 'ENOENT')) return 'the program was not found. Install it, or put it on the PATH.';
  if (hasCode(error, 'EACCES')) return 'the program is not executable.';
  if (hasCode(error, 'E2BIG')) return 'its arguments or its environment are too long.';
  // Node's own message would quote the value, which may be a secret.
  if (hasCode(error, 'ERR_INVALID_ARG_VALUE')) return 'its name is empty, or an argument or variable holds a NUL.';
  return messageOf(error);
}
