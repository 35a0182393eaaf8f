import { join, posix, relative } from 'node:path';
import { UserError } from '../platform/errors.js';
import { exists } from '../platform/files/files.js';
import { Git } from '../platform/git/command.js';
import { findTop, isValidBranchName, resolveBase, uncommittedPaths } from '../platform/git/repository/repository.js';
import { identityOf, readSettings } from '../platform/git/settings.js';
import type { Project } from '../platform/git/types.js';
import { highestIn, nextId } from '../platform/ids.js';
import { cleanPattern } from '../platform/files/patterns.js';
import { refuseSandboxInPlace } from '../platform/sandbox/settings.js';
import { say } from '../platform/terminal/output.js';
import { listPaths } from '../platform/text.js';
import type { BuildOrder } from '../project/config/build.js';
import { loadBuildPlan } from '../project/plan/load-build.js';
import type { Plan } from '../project/plan/plan.js';
import { addLeftovers } from '../run/folder/workspace.js';
import type { Link } from '../run/handle/engine-connection.js';
import { runIds, type ProjectFolders } from '../run/handle/locate.js';
import { handOver } from '../run/handle/requests.js';
import { createRun, introduce } from '../run/start/create.js';
import type { Admission } from '../run/start/options.js';
import { refuseNameClash } from '../run/start/origin.js';
import { checkRunnable } from '../run/start/refusals.js';
import { newBuild } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';

interface BuildRequest extends Omit<BuildOrder, 'settings'> {
  base?: string;
  inPlace?: boolean;
  allowRed?: boolean;
}

/**
 * Lists the branches of earlier builds. They count when choosing an id, because a colleague or another STORYRUN_HOME
 * may have made them.
 */
async function buildBranches({ root }: Project): Promise<string[]> {
  const refs = await Git.at(root).run(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes']);
  return refs.split('\n').filter((ref) => /build-\d+(-sprint-\d+)?$/.test(ref));
}

/** Numbering goes on across the project, so it looks at builds that are not merged yet as well. */
async function firstSprintOf(project: Project, { build }: Plan, commits: string[]): Promise<number> {
  const folder = `${posix.normalize(build?.settings.sprints_dir ?? '.')}/`;
  const listings = commits.map((commit) => Git.at(project.root).ask(['ls-tree', '--name-only', commit, '--', folder]));
  return highestIn([(await Promise.all(listings)).join('\n')], /\/sprint-(\d+)$/gm) + 1;
}

/** A repository with no commit gets an empty one to start from, on the build's branch alone. */
async function baseOf({ top }: Project, ref: string | undefined): Promise<{ ref: string; commit: string }> {
  const git = Git.at(top);
  const isUnborn = ref === undefined || ref === 'HEAD' ? !(await git.commitAt('HEAD')) : false;
  if (!isUnborn) return resolveBase(top, ref);
  const tree = await git.run(['mktree'], { input: '' });
  const env = identityOf(await readSettings(git), git.env);
  const commit = await git.run(['commit-tree', '--no-gpg-sign', '-m', 'Start the project', tree], { env });
  return { ref: commit.slice(0, 12), commit };
}

async function refuseUnfitCheckout({ root, top }: Project, dirty: string[]): Promise<void> {
  if (dirty.length > 0) {
    throw new UserError(`--in-place needs a clean checkout, and these are not committed: ${listPaths(dirty)}`, {
      next: 'Commit or stash them, or leave --in-place out.',
    });
  }
  if (await exists(join(top, '.gitmodules')))
    throw new UserError(`--in-place cannot be used in ${root}, which has submodules.`, { next: 'Leave it out.' });
}

/**
 * Switches the user's checkout to the build's branch. The files that it ignores are recorded first, so that they are
 * never committed even if `.gitignore` changes.
 */
async function takeOverCheckout({ where, branch, base }: RunState): Promise<void> {
  const listing = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  await addLeftovers(where.dir, (await Git.at(where.root).records(listing)).map(cleanPattern));
  await Git.at(where.top).run(['checkout', '--quiet', '--no-track', '-b', branch, base]);
}

export async function admitBuild(place: ProjectFolders, request: BuildRequest): Promise<Admission> {
  const { project } = place;
  const { inPlace = false } = request;
  await findTop(project.root);
  const branches = await buildBranches(project);
  const id = nextId('build', [...(await runIds(place)), ...branches.map((ref) => ref.replace(/-sprint-\d+$/, ''))]);
  const { plan, warnings } = await loadBuildPlan(project, id, request);
  if (inPlace) refuseSandboxInPlace(plan.config);
  const branch = `${plan.config.build.branch_prefix}${id}`;
  if (!(await isValidBranchName(branch)))
    throw new UserError(`git does not allow a branch named ${branch}.`, {
      next: 'Correct build.branch_prefix in .harness/config.yaml.',
    });
  await refuseNameClash(project, branch);
  const harness = `${relative(project.top, join(project.root, '.harness'))}/`;
  const dirty = (await uncommittedPaths(project.top)).filter((path) => !path.startsWith(harness));
  if (inPlace) await refuseUnfitCheckout(project, dirty);
  const { ref: baseRef, commit: base } = await baseOf(
    project,
    request.base ?? (inPlace ? 'HEAD' : plan.config.base_branch),
  );
  const { payers } = await checkRunnable(project, plan, base);
  const firstSprint = await firstSprintOf(project, plan, [base, ...branches]);

  async function begin(link: Link): Promise<RunState> {
    await link.start();
    const outline = {
      kind: 'build' as const,
      build: newBuild({ origin: base, inPlace, firstSprint }),
      allowRed: Boolean(request.allowRed),
      branch,
      baseRef,
      base,
      published: inPlace ? base : null,
    };
    const state = await createRun(place, plan, outline, inPlace ? takeOverCheckout : undefined);
    // Another command took the id just now.
    if (!state) return (await admitBuild(place, request)).begin(link);
    introduce(link, state, plan, { payers, warnings });
    if (inPlace)
      say(
        `Your checkout is now on ${branch}, and the build writes in it. Leave it alone until the build stops.`,
        'yellow',
      );
    else if (dirty.length > 0) say(`Uncommitted changes are not included: ${listPaths(dirty)}`, 'yellow');
    return handOver(link, state);
  }
  return { begin };
}
