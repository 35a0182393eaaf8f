import { execa } from 'execa';
import { oneLine } from '../../text.js';
import { Git } from '../command.js';

const LIST_MS = 20_000;
const PUSH_MS = 300_000;

/** The remote of `branch`, else origin, else the only one. */
export async function remoteFor(top: string, branch: string): Promise<string | undefined> {
  const git = Git.at(top);
  const remotes = (await git.run(['remote'])).split('\n').filter(Boolean);
  const wanted = [await git.ask(['config', `branch.${branch}.remote`]), 'origin'];
  return wanted.find((name) => name && remotes.includes(name)) ?? (remotes.length === 1 ? remotes[0] : undefined);
}

/** Runs git with the repository's hooks, since a pre-push hook is the user's rule for what may leave the machine. */
export async function contactRemote(
  { cwd, env }: Pick<Git, 'cwd' | 'env'>,
  args: string[],
  timeout: number,
): Promise<{ stdout: string; problem?: string }> {
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', reject: false, timeout } as const;
  const { failed, timedOut, stdout, stderr } = await execa('git', args, options);
  const cause = timedOut ? 'it did not answer in time' : oneLine(stderr.replace(/^hint:.*$/gm, ''), 500);
  return { stdout, ...(failed && { problem: cause || 'git failed' }) };
}

/** Each branch with its commit. `problem` says why the remote could not be reached. */
export const branchesOn = (top: string, remote: string): ReturnType<typeof listBranches> =>
  listBranches(Git.at(top), remote, LIST_MS);

export async function listBranches(
  git: Git,
  remote: string,
  timeoutMs: number,
): Promise<{ tips: Map<string, string>; problem?: string }> {
  const { stdout, problem } = await contactRemote(git, ['ls-remote', '--heads', '--', remote], timeoutMs);
  const lines = [...stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
  return { tips: new Map(lines.map(([, commit = '', name = '']) => [name, commit])), problem };
}

/** How many commits up to `commit` are on none of the remote's branches, as listed now or as last fetched. */
export async function countUnpushed(
  top: string,
  remote: string,
  commit: string,
  listed: Map<string, string>,
): Promise<number> {
  const args = ['rev-list', '--count', '--ignore-missing', '--stdin', commit, '--not', `--remotes=${remote}`];
  const input = [...listed.values()].map((tip) => `^${tip}\n`).join('');
  return Number(await Git.at(top).run(args, { input }));
}

/** Pushes without force, and returns the reason if that failed. */
export async function push(top: string, remote: string, commit: string, branch: string): Promise<string | undefined> {
  const args = ['push', '--quiet', '--no-follow-tags', '--', remote, `${commit}:refs/heads/${branch}`];
  return (await contactRemote(Git.at(top), args, PUSH_MS)).problem;
}
