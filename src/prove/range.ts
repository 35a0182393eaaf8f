// Finds the commits that `prove` judges, and what their messages allow.
import { UserError } from '../platform/errors.js';
import { Git } from '../platform/git/command.js';
import { isAncestor, resolveBase } from '../platform/git/repository/repository.js';

export const TRAILER = 'Removes-Tests';

export interface Range {
  /** Such as `main..HEAD`. */
  name: string;
  /** The commit that BASE names. The config is read from it, so a branch cannot choose an older one by where it starts. */
  baseTip: string;
  /** The merge base, which the change is measured from. */
  base: string;
  head: string;
  commits: number;
  /** The values of the commits' `Removes-Tests` trailers. */
  removesTests: string[];
}

const UNSHALLOW =
  'This is a shallow clone. Run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`.';
const NAME_A_RANGE = 'Name the commits to judge, as in `storyrun prove main..my-branch` or `storyrun prove HEAD~1`.';

async function refusal(git: Git, message: string, next: string): Promise<UserError> {
  const isShallow = (await git.ask(['rev-parse', '--is-shallow-repository'])) === 'true';
  return new UserError(message, { next: isShallow ? UNSHALLOW : next });
}

export async function commitNamed(top: string, name: string): Promise<string> {
  const git = Git.at(top);
  const commit = await git.commitAt(name);
  if (commit) return commit;
  if (!(await git.ask(['rev-list', '--max-count=1', '--all'])))
    throw new UserError(`The repository at ${top} has no commits yet.`, { next: 'Only committed work can be judged.' });
  const next = 'Name one that `git branch --all` lists, or fetch it first.';
  throw await refusal(git, `There is no branch, tag or commit named "${name}".`, next);
}

/** The repository's default branch. A clone made for CI often has it only as a remote branch. */
export async function defaultBranch(top: string): Promise<string> {
  await commitNamed(top, 'HEAD');
  const git = Git.at(top);
  const { ref } = await resolveBase(top);
  if (ref !== (await git.ask(['rev-parse', '--abbrev-ref', 'HEAD']))) return ref;
  for (const name of ['origin/HEAD', 'origin/main', 'origin/master']) if (await git.commitAt(name)) return name;
  return ref;
}

/** A local branch that lags behind its upstream would make other people's commits look like the branch's own. */
export async function newestCopyOf(top: string, branch: string): Promise<string> {
  const git = Git.at(top);
  if (!(await git.commitAt(branch))) return (await git.commitAt(`origin/${branch}`)) ? `origin/${branch}` : branch;
  const upstream = await git.ask(['rev-parse', '--abbrev-ref', '--verify', '--end-of-options', `${branch}@{upstream}`]);
  return upstream && (await isAncestor(top, branch, upstream)) ? upstream : branch;
}

/** Reads `BASE..HEAD`, `BASE...HEAD` or `BASE`. As in git, a side that is left out means HEAD. */
export async function resolveRange(top: string, written: string): Promise<Range> {
  const git = Git.at(top);
  const [, left = written, right] = /^(.*?)\.{2,3}(.*)$/s.exec(written) ?? [];
  const [from, to] = [left || 'HEAD', right || 'HEAD'];
  const baseTip = await commitNamed(top, from);
  const head = await commitNamed(top, to);
  const base = await git.ask(['merge-base', baseTip, head]);
  if (!base) throw await refusal(git, `${from} and ${to} have no commit in common.`, NAME_A_RANGE);
  if (base === head) throw await refusal(git, `${to} has no commits that ${from} lacks.`, NAME_A_RANGE);

  const own = [head, `^${baseTip}`, '--'];
  const format = `--format=%(trailers:key=${TRAILER},valueonly,unfold)`;
  const trailers = (await git.run(['log', '--no-show-signature', format, ...own])).split('\n');
  return {
    name: `${from}..${to}`,
    baseTip,
    base,
    head,
    commits: Number(await git.run(['rev-list', '--count', ...own])),
    removesTests: [...new Set(trailers.map((value) => value.trim()).filter(Boolean))],
  };
}
