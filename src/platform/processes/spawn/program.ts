import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';

export interface Invocation {
  argv: [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  input?: string | Uint8Array | undefined;
  /** A file to write stdout to. */
  file?: string | undefined;
}

export interface Ended {
  /** Null when it was killed, or did not start. */
  exitCode: number | null;
  /** The signal that killed it, or the code of the error that kept it from starting. */
  cause?: string;
  stdout: Uint8Array;
  stderr: Uint8Array;
}

/**
 * Runs a short program to its end, and returns a failure instead of throwing it. execa is not used, because this runs
 * hundreds of times in a story and the spawner has to stay small.
 */
export function runHere({ argv: [program, ...args], cwd, env, input, file }: Invocation): Promise<Ended> {
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  return new Promise((resolve) => {
    const end = (exitCode: number | null, cause?: string): void =>
      resolve({ exitCode, cause, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) });
    const fail = (error: NodeJS.ErrnoException): void => end(null, error.code ?? error.message);
    let output: number | undefined;
    try {
      output = file === undefined ? undefined : openSync(file, 'w');
      const child = spawn(program, args, {
        cwd,
        env,
        stdio: [input === undefined ? 'ignore' : 'pipe', output ?? 'pipe', 'pipe'],
      });
      child.on('error', fail).on('close', (exitCode, signal) => end(exitCode, signal ?? undefined));
      child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
      child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
      // A program may end without reading all of its input; its exit code says whether that is a fault.
      child.stdin?.on('error', () => {}).end(input);
    } catch (error) {
      fail(error as NodeJS.ErrnoException);
    } finally {
      if (output !== undefined) closeSync(output);
    }
  });
}
