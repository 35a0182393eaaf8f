import { UserError } from '../errors.js';
import { exists } from '../files/files.js';
import { splitRecords } from '../files/names.js';
import { runProgram } from '../processes/spawn/index.js';
import type { Env } from '../processes/variables.js';
import { cacheKeyOf, cacheRead, cachedRead } from './read-cache.js';

// These are the variables that git sets for a hook, an alias or `rebase --exec`, and those that change the meaning of a
// command's arguments.
const REPOSITORY_VARIABLE = new RegExp(
  '^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|' +
    'QUARANTINE_PATH|NAMESPACE|PREFIX|INTERNAL_SUPER_PREFIX|GRAFT_FILE|SHALLOW_FILE|REPLACE_REF_BASE|CONFIG|' +
    'CONFIG_PARAMETERS|ATTR_SOURCE|DIFF_OPTS|REFLOG_ACTION|\\w+_PATHSPECS)$',
);

/** `env` without the variables that would aim git at the repository from which storyrun was started. */
export function withoutRepositoryVariables(env: NodeJS.ProcessEnv): Env {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && !REPOSITORY_VARIABLE.test(name));
  return Object.fromEntries(kept) as Env;
}

export const configFlags = (settings: string[]): string[] => settings.flatMap((setting) => ['-c', setting]);

export const NO_MAINTENANCE = ['gc.auto=0', 'maintenance.auto=false', 'core.fsmonitor=false'];
const BOOKKEEPING = configFlags([
  ...NO_MAINTENANCE,
  'core.hooksPath=/dev/null',
  'fetch.writeCommitGraph=false',
  'protocol.file.allow=always',
  // Only version 2 serves a commit that no ref names.
  'protocol.version=2',
]);

interface GitOptions {
  input?: string | Buffer;
  env?: Env;
  /** A file to write stdout to. */
  file?: string;
}

interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/**
 * Runs git in one folder, with no hooks, background maintenance or prompts. It does not use simple-git, because the
 * exit code is often the answer, names and blobs must stay bytes, and a worker starts git through the faster spawner.
 */
export class Git {
  readonly env: Env;
  private common: string | undefined;

  constructor(
    readonly cwd: string,
    env: Env,
    private readonly flags: string[] = [],
  ) {
    this.env = { ...env, GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', GIT_NO_REPLACE_OBJECTS: '1' };
  }

  /** Git as the person has configured it, in the repository that holds `cwd`. */
  static at(cwd: string, env: NodeJS.ProcessEnv = process.env): Git {
    return new Git(cwd, withoutRepositoryVariables(env));
  }

  with(env: Env, cwd = this.cwd): Git {
    return new Git(cwd, { ...this.env, ...env }, this.flags);
  }

  /** Runs git without throwing, for commands whose exit code is the answer. */
  async attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const key = options.file ? undefined : cacheKeyOf(this.env.GIT_DIR, args);
    const known = key && cachedRead(key);
    if (known) return { ok: true, stdout: known, stderr: '' };
    const result = await this.spawn(args, options);
    if (key && result.ok) cacheRead(key, result.stdout);
    return result;
  }

  private async spawn(args: string[], { input, env, file }: GitOptions): Promise<GitResult> {
    const { exitCode, cause, stdout, stderr } = await runProgram({
      argv: ['git', ...BOOKKEEPING, ...this.flags, ...args],
      cwd: this.cwd,
      env: { ...this.env, ...env, LC_ALL: 'C' },
      input,
      file,
    });
    if (cause === 'ENOENT' || cause === 'ENOTDIR') {
      if (!(await exists(this.cwd))) throw new UserError(`The folder ${this.cwd} is not there.`);
      if (cause === 'ENOENT') throw new UserError('git is not on PATH.', { next: 'Install git 2.32 or later.' });
    }
    const failure = exitCode === 0 ? '' : `it ended with ${cause ?? `exit code ${exitCode}`}`;
    return { ok: !failure, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr).toString().trim() || failure };
  }

  async bytes(args: string[], options?: GitOptions): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.attempt(args, options);
    if (!ok) throw new Error(`git ${args[0]} failed in ${this.cwd}: ${stderr.slice(-2000)}`);
    return stdout;
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** Returns the output, or undefined if git exits with an error. */
  async ask(args: string[], options?: GitOptions): Promise<string | undefined> {
    const { ok, stdout } = await this.attempt(args, options);
    return ok ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  async records(args: string[], options?: GitOptions): Promise<string[]> {
    return splitRecords(await this.bytes(args, options));
  }

  async commitAt(revision: string): Promise<string | undefined> {
    const id = await this.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`]);
    // `^main` is verified too, and comes back negated.
    return id?.startsWith('^') ? undefined : id;
  }

  /** The git directory that all of a repository's linked worktrees share. */
  async commonDir(): Promise<string> {
    return (this.common ??= await this.run(['rev-parse', '--path-format=absolute', '--git-common-dir']));
  }

  /** Copies commits and their history from a repository on this machine, and writes no ref. */
  async copyCommit(from: string, commits: string | string[], flags: string[] = []): Promise<void> {
    const quiet = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-prune'];
    await this.run(['fetch', ...quiet, ...flags, '--stdin', '--', from], { input: `${[commits].flat().join('\n')}\n` });
  }
}
