// The branches plan/<id> are the claim on the ids. They are made in one transaction, which git lets only one command
// win, so the stories of a split get their ids together.
import { resolve } from 'node:path';
import { UserError } from '../platform/errors.js';
import { listFolder } from '../platform/files/files.js';
import { Git } from '../platform/git/command.js';
import { branchTip, isCheckedOut, resolveBase } from '../platform/git/repository/repository.js';
import { nextStoryId, planBranch } from '../project/stories/ids.js';
import type { Story } from '../project/stories/schema.js';
import { withIds } from './split.js';
import { commitOn, containsStory, type Landing } from './story-commits.js';

const MAX_CLAIMS = 20;

/**
 * Branches are read before files. A story that moves to the base branch arrives there before its own branch is deleted,
 * so it is never missed.
 */
async function namesInUse({ project, config, runs }: Landing): Promise<string[]> {
  const git = Git.at(project.root);
  const refs = (await git.run(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes'])).split('\n');
  const { ref, commit } = await resolveBase(project.top, config.base_branch);
  const copies = refs.filter((name) => name.replace(/^refs\/remotes\/[^/]+\//, '') === ref);
  const folders = [config.stories_dir, config.history_dir];
  const listings = await Promise.all([
    ...folders.map((folder) => listFolder(resolve(project.root, folder))),
    ...[commit, ...copies].flatMap((tree) =>
      folders.map(async (folder) =>
        ((await git.ask(['ls-tree', '-z', '--name-only', tree, '--', `${folder}/`])) ?? '').split('\0'),
      ),
    ),
  ]);
  return [...refs, ...runs, ...listings.flat()];
}

/** The first of the story's own branch and `others` that holds it. */
export async function branchWith(
  landing: Landing,
  story: Story,
  ...others: string[]
): Promise<{ branch: string; commit: string } | undefined> {
  for (const branch of [planBranch(story.story.id), ...others]) {
    const commit = await branchTip(landing.project.top, branch);
    if (commit && (await containsStory(landing, story, commit))) return { branch, commit };
  }
  return undefined;
}

/** Deletes the branches that hold these stories: all of them, or none if one is checked out. Says whether it did. */
export async function dropBranches(landing: Landing, stories: Story[]): Promise<boolean> {
  const { top } = landing.project;
  let input = '';
  for (const story of stories) {
    const found = await branchWith(landing, story);
    if (found && (await isCheckedOut(top, found.branch))) return false;
    if (found) input += `delete refs/heads/${found.branch} ${found.commit}\n`;
  }
  return !input || (await Git.at(top).attempt(['update-ref', '--stdin'], { input })).ok;
}

/**
 * The ids of an earlier try that still hold, from the first on. A story after a gap names the missing one as its
 * dependency, so its branch is given up.
 */
async function keptIds(landing: Landing, base: string): Promise<string[]> {
  const ids = [landing.draft.progress.id ?? []].flat();
  if (ids.length === 0) return [];
  const stories = withIds(landing.stories, ids);
  for (const [at, story] of stories.entries()) {
    if (await branchWith(landing, story, base)) continue;
    if (await dropBranches(landing, stories.slice(at))) return ids.slice(0, at);
    throw new UserError(`${planBranch(story.story.id)} is gone, so the stories after it need new branches.`, {
      next: 'One of their branches is checked out. Switch to another.',
    });
  }
  return ids;
}

/** Returns the stories with their ids, each committed on a branch. One that an earlier try committed stays as it is. */
export async function claimIds(landing: Landing, remoteBranches: string[], notes: string[]): Promise<Story[]> {
  const { project, config, draft } = landing;
  const kept = await keptIds(landing, (await resolveBase(project.top, config.base_branch)).ref);
  if (kept.length === landing.stories.length) return withIds(landing.stories, kept);

  const tried: string[] = [];
  for (let claim = 1; ; claim++) {
    const names = [...(await namesInUse(landing)), ...remoteBranches, ...tried];
    const ids = [...kept];
    while (ids.length < landing.stories.length) ids.push(nextStoryId([...names, ...ids]));
    tried.push(...ids);
    await draft.save({ id: ids });
    const stories = withIds(landing.stories, ids);
    const fresh = stories.slice(kept.length);
    const { problem, isUnsigned } = await createBranches(landing, fresh);
    // Since the first look, another planner may have claimed an id, moved its story to the base and deleted its branch.
    const files = problem ? [] : await namesInUse(landing);
    if (!problem && !fresh.some(({ story }) => files.some((name) => name.endsWith(`${story.id}.yaml`)))) {
      if (isUnsigned) notes.push('The commit is not signed: the signer failed, or wanted a passphrase.');
      return stories;
    }
    await dropBranches(landing, fresh);
    if (claim === MAX_CLAIMS)
      throw new UserError(`No branch ${planBranch('<id>')} could be made: ${problem ?? 'each id was taken.'}`, {
        next: 'Clear what is in its way.',
      });
  }
}

async function createBranches(landing: Landing, stories: Story[]): Promise<{ problem?: string; isUnsigned: boolean }> {
  const { top } = landing.project;
  const { commit: parent } = await resolveBase(top, landing.config.base_branch);
  let [input, isUnsigned, env] = ['', false, {}];
  for (const story of stories) {
    const made = await commitOn(landing, [story], parent);
    await made.store.send(made.commit);
    input += `create refs/heads/${planBranch(story.story.id)} ${made.commit}\n`;
    isUnsigned ||= made.isUnsigned;
    env = await made.store.identity();
  }
  const { ok, stderr } = await Git.at(top).attempt(['update-ref', '-m', 'storyrun', '--stdin'], { input, env });
  return { problem: ok ? undefined : stderr || 'git failed.', isUnsigned };
}
