// Helpers with which a driver finds its program, checks its version, and explains how it ended.
import { existsSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { UserError } from '../../platform/errors.js';
import type { JobResult } from '../../platform/jobs/job.js';
import type { Env } from '../../platform/processes/variables.js';
import { filesOfProgram, withPackages } from '../../platform/sandbox/programs.js';
import { oneLine, printable, shellQuote } from '../../platform/text.js';
import { isAtLeast } from '../../platform/versions.js';
import type { TurnEnding } from '../turn-report.js';
const MAX_CAUSE_LENGTH = 500;
const ANSWER_TIMEOUT_MS = 60_000;

/** The executable that a job with this environment and folder would start, or null. */
export function findProgram(name: string, env: Env, cwd: string): Promise<string | null> {
  if (name.includes('/')) return which(resolve(cwd, name), { nothrow: true });
  const folders = (env.PATH ?? '/usr/bin:/bin').split(':').map((folder) => resolve(cwd, folder));
  return which(name, { nothrow: true, path: folders.join(':') });
}

/** Searches the person's PATH, because a job's PATH may include folders in the worktree, which agents can write. */
export const findOnMachine = async (name: string, shell: Env): Promise<string | null> =>
  isAbsolute(name) || !name.includes('/') ? findProgram(name, shell, '/') : null;

/** What a sandbox must show for a command to run: the files that it names and, if asked, its program. */
export async function filesOfCommand(command: string[], shell: Env, withProgram: boolean): Promise<string[]> {
  const found = withProgram ? await findOnMachine(command[0] ?? '', shell) : null;
  const files = found ? filesOfProgram(found) : [];
  for (const word of command) {
    const isFile = isAbsolute(word) && (await stat(word).catch(() => undefined))?.isFile();
    if (isFile && word !== process.execPath && !/^\/(usr|bin)\//.test(word)) files.push(word, withPackages(word));
  }
  return files;
}

/** Whether a command names a file of the project. */
export const isInProject = (command: string[] = [], checkout: string): boolean =>
  command
    // A program's bare name is looked up on PATH.
    .filter((word, at) => !isAbsolute(word) && (at > 0 || word.includes('/')))
    .some((word) => existsSync(join(checkout, word)) && statSync(join(checkout, word)).isFile());

/** Runs a short command of a CLI, such as `--version`. `why` is the text to quote if the answer is unusable. */
export async function ask(
  [program = '', ...args]: string[],
  env: Env,
  cwd: string,
): Promise<{ stdout: string; why: string; ok: boolean }> {
  const options = { env, cwd, extendEnv: false, stdin: 'ignore', reject: false, timeout: ANSWER_TIMEOUT_MS } as const;
  const { stdout, stderr, timedOut, failed } = await execa(program, args, options);
  return { stdout, why: timedOut ? 'it did not answer in time' : stderr || stdout, ok: !failed };
}

export interface Cli {
  name: string;
  /** Finds the version in the answer to `--version`. */
  version: RegExp;
  /** The oldest version that is known to refuse a tool call when its hook times out. */
  oldest: string;
  ifMissing: string;
  ifOld: string;
}

export async function requireCli(cli: Cli, command: string[], env: Env, cwd: string): Promise<void> {
  const { name, oldest } = cli;
  const [program = ''] = command;
  if (!(await findProgram(program, env, cwd)))
    throw new UserError(`${name} was not found: there is no program ${shellQuote(program)}.`, { next: cli.ifMissing });
  const { stdout, why } = await ask([...command, '--version'], env, cwd);
  const version = cli.version.exec(stdout)?.[1];
  if (!version) {
    throw new UserError(withCause(`${shellQuote(program)} --version did not name a version of ${name}`, why), {
      next: `Reinstall ${name}, or correct the agent's command in .harness/config.yaml.`,
    });
  }
  if (!isAtLeast(version, oldest))
    throw new UserError(`${name} ${version} is too old: the guard needs ${oldest} or later.`, { next: cli.ifOld });
}

/** Appends the end of a program's stderr to a message, since the cause of a failure is usually there. */
export function withCause(message: string, stderr: string): string {
  const text = oneLine(printable(stderr), Infinity);
  if (!text) return `${message}.`;
  return `${message}: ${text.length > MAX_CAUSE_LENGTH ? `…${text.slice(-MAX_CAUSE_LENGTH)}` : text}`;
}

/**
 * How a turn ended if its program was stopped, killed or never started. Undefined when the program exited by itself.
 */
export function cutShort(job: JobResult, stderr: string): TurnEnding | undefined {
  const failed = (message: string): TurnEnding => ({ kind: 'failed', message, resumable: true });
  switch (job.ending) {
    case 'stopped':
    case 'lost':
      return { kind: 'interrupted', lost: job.ending === 'lost' };
    case 'unstartable':
      return { kind: 'failed', message: withCause('The agent could not be started', stderr), resumable: false };
    case 'timeout':
      return failed('The turn ran past turn_timeout_seconds and was ended.');
    case 'idle':
      return failed('The agent printed nothing for idle_timeout_seconds and was ended.');
    case 'exited':
      return job.signal ? failed(withCause(`The agent was killed by ${job.signal}`, stderr)) : undefined;
    case 'lingered':
      return undefined;
  }
}
