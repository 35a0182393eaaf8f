// Commits approved stories to the person's repository, and pushes them. It is safe to repeat after a stop at any point.
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from '../platform/git/command.js';
import { publish } from '../platform/git/repository/branches.js';
import { branchesOn, countUnpushed, push, remoteFor } from '../platform/git/repository/remotes.js';
import { branchTip, isAncestor, resolveBase } from '../platform/git/repository/repository.js';
import { listPaths, oneLine, plural } from '../platform/text.js';
import { isOwnBranch } from '../project/stories/ids.js';
import { plannedFile } from '../project/stories/planned.js';
import type { Story } from '../project/stories/schema.js';
import { branchWith, claimIds, dropBranches } from './claim-ids.js';
import { commitOn, containsStory, type Landing } from './story-commits.js';

const MAX_MOVES = 5;

export interface LandedStory {
  id: string;
  story: Story;
  /** Relative to the project. */
  file: string;
  branch: string;
  commit: string;
  pushed: boolean;
}

export interface Landed {
  /** In the order in which they are built. */
  stories: LandedStory[];
  /** Null if there is no remote, or no push was wanted. */
  remote: string | null;
  /** Why a push failed. */
  problem?: string;
  notes: string[];
}

type Listed = Awaited<ReturnType<typeof branchesOn>>;

export async function land(landing: Landing): Promise<Landed> {
  const { project, config, runs } = landing;
  const { top } = project;
  const { ref: base } = await resolveBase(top, config.base_branch);
  const remote = landing.push ? await remoteFor(top, base) : undefined;
  const listed: Listed = remote ? await branchesOn(top, remote) : { tips: new Map() };
  const notes: string[] = [];

  const stories = await claimIds(landing, [...listed.tips.keys()], notes);
  const obstacle = config.plan_commit === 'base' ? await moveToBase(landing, stories, base, notes) : undefined;
  const landed: Landed = { stories: [], remote: remote ?? null, notes };
  const onBase = config.plan_commit === 'base' && !obstacle && { branch: base, commit: await branchTip(top, base) };
  for (const story of stories) {
    const { id } = story.story;
    const { branch = base, commit } = onBase || (await branchWith(landing, story, base)) || {};
    landed.stories.push({ id, story, file: plannedFile(config, id), branch, commit: commit ?? '', pushed: false });
  }
  if (obstacle) {
    const branches = listPaths(landed.stories.map(({ branch }) => branch));
    notes.push(`The plan stays on ${branches}, since ${base} could not take it: ${obstacle}`);
  }
  const failed = remote && (await pushInOrder(landing, landed, { remote, base, listed }));
  if (!remote || !failed || failed.branch === base) return landed;

  const rival = (await branchesOn(top, remote)).tips.get(failed.branch);
  const rest = stories.slice(landed.stories.indexOf(failed));
  const isTaken = rival && !(await isAncestor(top, rival, failed.commit));
  if (!isTaken || rest.some(({ story }) => runs.includes(story.id)) || !(await dropBranches(landing, rest)))
    return landed;
  const again = await land({ ...landing, runs: [...runs, failed.id] });
  const id = again.stories[landed.stories.indexOf(failed)]?.id;
  return { ...again, notes: [`Somebody else has pushed ${failed.branch}, so the story is ${id}.`, ...again.notes] };
}

/**
 * Stops at the first branch that is not pushed, so that the remote never has a story without the one it is built on.
 * Records the results in `landed`, and returns the story whose push was refused.
 */
async function pushInOrder(
  landing: Landing,
  landed: Landed,
  { remote, base, listed }: { remote: string; base: string; listed: Listed },
): Promise<LandedStory | undefined> {
  const { top } = landing.project;
  const theirs = new Map(listed.tips);
  for (const one of landed.stories) {
    const { story, branch, commit } = one;
    // If the story is on the base although plan_commit does not ask for that, the person merged it, and the push is
    // theirs too.
    if (branch === base && landing.config.plan_commit !== 'base') continue;
    if (theirs.get(branch) !== commit) {
      if (branch === base && !(await addsOnly(landing, story, theirs.get(base), commit)))
        return void landed.notes.push(`${base} was not pushed: it differs from ${remote}'s by more than this plan.`);
      const unpushed = branch === base ? 0 : await countUnpushed(top, remote, `${commit}^`, theirs);
      if (unpushed > 0 && listed.problem) return void (landed.problem = listed.problem);
      if (unpushed > 0) {
        const left = landed.stories.slice(landed.stories.indexOf(one)).map((other) => other.branch);
        const why = `it would publish ${plural(unpushed, 'commit')} that ${remote} lacks`;
        const next = `If those may go too: \`git push ${remote} ${left.join(' ')}\`.`;
        return void landed.notes.push(`${branch} was not pushed: ${why}. ${next}`);
      }
      landed.problem = await push(top, remote, commit, branch);
      if (landed.problem) return one;
      theirs.set(branch, commit);
    }
    one.pushed = true;
  }
  return undefined;
}

async function addsOnly(landing: Landing, story: Story, from: string | undefined, to: string): Promise<boolean> {
  if (from === undefined || from !== (await Git.at(landing.project.top).commitAt(`${to}^`))) return false;
  return !(await containsStory(landing, story, from));
}

/**
 * Adds the stories to the base branch in one commit, and deletes their own branches. Returns what prevented that, if
 * anything did.
 */
async function moveToBase(
  landing: Landing,
  stories: Story[],
  base: string,
  notes: string[],
): Promise<string | undefined> {
  const { project, config } = landing;
  const git = Git.at(project.top);
  if (isOwnBranch(base, config.branch_prefix)) return "it is a run's or a plan's branch.";
  let obstacle = 'it kept moving.';
  for (let move = 0; move < MAX_MOVES; move++, await sleep(200)) {
    const tip = await branchTip(project.top, base);
    if (!tip) return 'it is not a local branch.';
    const lacking: Story[] = [];
    for (const story of stories) if (!(await containsStory(landing, story, tip))) lacking.push(story);
    if (lacking.length > 0) {
      const { store, commit } = await commitOn(landing, lacking, tip);
      const outcome = await publish(store, commit, base, tip);
      if (outcome === 'moved') continue;
      if (outcome === 'checked-out') {
        if ((await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) !== `refs/heads/${base}`)
          return 'it is in use in another worktree, or by a rebase or a bisect.';
        await store.send(commit);
        // A fast-forward that only adds files leaves staged and edited files as they are, and overwrites nothing.
        const flags = ['--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', '--no-squash'];
        const { ok, stderr } = await git.attempt(['merge', ...flags, commit], { env: await store.identity() });
        obstacle = oneLine(stderr, 300);
        if (!ok) continue;
        const files = listPaths(lacking.map(({ story }) => plannedFile(config, story.id)));
        notes.push(
          `${base} is checked out here, so ${files} ${lacking.length > 1 ? 'were' : 'was'} added to your checkout. Nothing else there changed.`,
        );
      }
    }
    await dropBranches(landing, stories);
    return undefined;
  }
  return obstacle;
}
