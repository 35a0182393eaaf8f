import { posix } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { Git } from '../../platform/git/command.js';
import {
  branchTip,
  findTop,
  isCheckedOut,
  isValidBranchName,
  resolveBase,
} from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { shellQuote } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { Standings } from '../../project/stories/standing.js';
import { describeReverted } from '../branch/stale.js';
import type { NewRun } from '../state/state.js';
import type { StartOptions } from './options.js';

/** Where in git a new run begins. */
export type Origin = Pick<NewRun, 'branch' | 'baseRef' | 'base' | 'published' | 'tree'>;

const git = async ({ root }: Project, ...args: string[]): Promise<string> => (await Git.at(root).ask(args)) ?? '';

async function holdsHistory(project: Project, commit: string, folder: string): Promise<boolean> {
  return (await git(project, 'ls-tree', '--name-only', commit, '--', folder)) !== '';
}

/** The parent and tree of a commit in which a run left unfinished work. */
async function unfinishedWorkAt(project: Project, tip: string): Promise<{ parent: string; tree: string } | undefined> {
  const format = '--format=%P%n%T%n%(trailers:key=Storyrun-Status,valueonly)';
  const [parent = '', tree = '', status] = (await git(project, 'log', '-1', '--no-show-signature', format, tip)).split(
    '\n',
  );
  return status === 'unfinished' ? { parent, tree } : undefined;
}

/**
 * Refuses a story that git shows to be done, and a branch that is somebody else's. Work that a run saved on the branch
 * before its home was lost is carried on.
 */
export async function findOrigin(project: Project, plan: Plan, options: StartOptions): Promise<Origin> {
  const { id } = plan.story.story;
  const branch = `${plan.config.branch_prefix}${id}`;
  if (!(await isValidBranchName(branch))) {
    throw new UserError(`git does not allow a branch named ${shellQuote(branch)}.`, {
      next: 'Correct branch_prefix in .harness/config.yaml.',
    });
  }
  const { ref: baseRef, commit: base } = await resolveBase(
    await findTop(project.root),
    options.base ?? plan.config.base_branch,
  );
  const history = posix.join(plan.config.history_dir, id);
  const completedOn = (where: string): UserError =>
    new UserError(`${id} is already completed: ${where} holds its report, in ${history}.`, {
      next: 'Give further work a story with a new id.',
    });
  if (await holdsHistory(project, base, history)) throw completedOn(baseRef);

  const tip = await branchTip(project.top, branch);
  const work = tip && (await unfinishedWorkAt(project, tip));
  if (tip && (await holdsHistory(project, tip, history))) throw completedOn(branch);
  const standings = (await options.standings?.()) ?? new Standings(Git.at(project.root), plan.config, base);
  const { kind } = await standings.of(id);
  if (kind === 'reverted') throw new UserError(describeReverted(id));
  if (kind === 'merged' || (kind === 'completed' && !work)) {
    const where = kind === 'merged' ? `merged into ${baseRef}` : `on ${branch}, here or on a remote`;
    throw new UserError(`${id} is already completed: git shows it ${where}.`, {
      next: 'Give further work a story with a new id.',
    });
  }
  if (!tip) {
    await refuseNameClash(project, branch);
    return { branch, baseRef, base };
  }
  if (!work) {
    throw new UserError(`The branch ${branch} already exists, and no run of this story left it as it is.`, {
      next: `Rename it (\`git branch -m ${shellQuote(branch)} NEW\`), or give the story another id.`,
    });
  }
  if (await isCheckedOut(project.top, branch)) {
    throw new UserError(`${branch} is checked out, so the run could not move it.`, {
      next: 'Switch to another branch, and try again.',
    });
  }
  // The base is named by its commit, since the work was done there and must not follow a branch that has moved on.
  return { branch, baseRef: work.parent.slice(0, 12), base: work.parent, published: tip, tree: work.tree };
}

/**
 * git keeps branches as paths, so `story` and `story/x` cannot both exist. At delivery the work would be paid for
 * already.
 */
export async function refuseNameClash(project: Project, branch: string): Promise<void> {
  const related = await git(
    project,
    'for-each-ref',
    '--format=%(refname:lstrip=2)',
    `refs/heads/${branch.split('/')[0]}`,
  );
  const clash = related.split('\n').find((other) => branch.startsWith(`${other}/`) || other.startsWith(`${branch}/`));
  if (!clash) return;
  throw new UserError(`git cannot make the branch ${branch} while the branch ${clash} exists.`, {
    next: `Rename ${clash}, or set branch_prefix in .harness/config.yaml.`,
  });
}
