// Commits an approved story to the person's repository. The branch plan/<id> is always made first: git lets only one
// command create it, so it serves as the claim on the id.
import { posix, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder } from '../platform/files/files.js';
import { publish } from '../platform/git/repository/branches.js';
import { Git } from '../platform/git/command.js';
import { prefixOf, storeDirOf, toRepositoryPath } from '../platform/git/workspace/layout.js';
import { branchesOn, countUnpushed, push, remoteFor } from '../platform/git/repository/remotes.js';
import { branchTip, isAncestor, isCheckedOut, readAt, resolveBase } from '../platform/git/repository/repository.js';
import { signedCommit, signsCommits } from '../platform/git/store/signing.js';
import { Store } from '../platform/git/store/store.js';
import { withFiles } from '../platform/git/store/trees.js';
import type { Project } from '../platform/git/types.js';
import type { Env } from '../platform/processes/variables.js';
import { oneLine, plural } from '../platform/text.js';
import { choreMessage } from '../project/commits/message.js';
import type { Config } from '../project/config/schema.js';
import { storyText } from '../project/stories/draft-text.js';
import { isOwnBranch, nextStoryId, planBranch } from '../project/stories/ids.js';
import { plannedFile } from '../project/stories/planned.js';
import type { Story } from '../project/stories/schema.js';
import type { Draft } from './drafts.js';

const MAX_MOVES = 5;

export interface Landing {
  project: Project;
  config: Config;
  draft: Draft;
  story: Story;
  /** The ids of the project's runs. */
  runs: string[];
  push: boolean;
}

export interface Landed {
  id: string;
  /** Relative to the project. */
  file: string;
  branch: string;
  commit: string;
  /** Null if there is no remote, or no push was wanted. */
  remote: string | null;
  pushed: boolean;
  /** Why a push failed. */
  problem?: string;
  notes: string[];
}

export async function land(landing: Landing): Promise<Landed> {
  const { project, config, draft, runs } = landing;
  const { top } = project;
  const { ref: base } = await resolveBase(top, config.base_branch);
  const remote = landing.push ? await remoteFor(top, base) : undefined;
  const listed = remote ? await branchesOn(top, remote) : undefined;
  const theirs = listed?.tips ?? new Map<string, string>();
  const notes: string[] = [];

  const earlier = draft.progress.id;
  const found = earlier && (await findBranch(landing, earlier, [planBranch(earlier), base]));
  const id = earlier && found ? earlier : await claimId(landing, [...theirs.keys()], notes);
  let branch = found || planBranch(id);
  if (config.plan_commit === 'base' && branch !== base) {
    const obstacle = await moveToBase(landing, id, base, notes);
    if (obstacle) notes.push(`The story stays on ${branch}, since ${base} could not take it: ${obstacle}`);
    else branch = base;
  }
  const commit = (await branchTip(top, branch)) ?? '';
  const landed = { id, file: plannedFile(config, id), branch, commit, remote: remote ?? null, pushed: false, notes };
  // If the story is on the base although plan_commit does not ask for that, the person merged it, and the push is
  // theirs too.
  if (!remote || (branch === base && config.plan_commit !== 'base')) return landed;
  if (theirs.get(branch) === commit) return { ...landed, pushed: true };

  if (branch === base && !(await addsOnly(landing, id, theirs.get(base), commit))) {
    notes.push(`${base} was not pushed: it differs from ${remote}'s by more than this story.`);
    return landed;
  }
  const unpushed = branch === base ? 0 : await countUnpushed(top, remote, `${commit}^`, theirs);
  if (unpushed > 0 && listed?.problem) return { ...landed, problem: listed.problem };
  if (unpushed > 0) {
    const next = `If those may go too: \`git push ${remote} ${branch}\`.`;
    notes.push(
      `${branch} was not pushed: it would publish ${plural(unpushed, 'commit')} that ${remote} lacks. ${next}`,
    );
    return landed;
  }
  const problem = await push(top, remote, commit, branch);
  const rival = problem && branch !== base && (await branchesOn(top, remote)).tips.get(branch);
  const isTaken = rival && !(await isAncestor(top, rival, commit));
  if (!isTaken || runs.includes(id) || !(await dropBranch(top, branch, commit)))
    return { ...landed, pushed: !problem, problem };
  const again = await land({ ...landing, runs: [...runs, id] });
  return { ...again, notes: [`Somebody else has pushed ${branch}, so the story is ${again.id}.`, ...again.notes] };
}

/** Whether the commit contains this story. The time of approval tells it from another story with the same id. */
async function containsStory({ project, config, story }: Landing, id: string, commit: string): Promise<boolean> {
  const text = await readAt(project.top, commit, toRepositoryPath(prefixOf(project), plannedFile(config, id)));
  return Boolean(story.approval && text?.includes(story.approval.at));
}

async function findBranch(landing: Landing, id: string, branches: string[]): Promise<string | undefined> {
  for (const branch of branches) {
    const tip = await branchTip(landing.project.top, branch);
    if (tip && (await containsStory(landing, id, tip))) return branch;
  }
  return undefined;
}

async function addsOnly(landing: Landing, id: string, from: string | undefined, to: string): Promise<boolean> {
  if (from === undefined || from !== (await Git.at(landing.project.top).commitAt(`${to}^`))) return false;
  return !(await containsStory(landing, id, from));
}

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

async function claimId(landing: Landing, remoteBranches: string[], notes: string[]): Promise<string> {
  const { project, config, draft } = landing;
  const refused: string[] = [];
  for (;;) {
    const id = nextStoryId([...(await namesInUse(landing)), ...remoteBranches, ...refused]);
    const branch = planBranch(id);
    refused.push(id);
    await draft.save({ id });
    const { commit: parent } = await resolveBase(project.top, config.base_branch);
    const { store, commit, isUnsigned } = await commitOn(landing, id, parent);
    if ((await publish(store, commit, branch, null)) !== 'published') continue;
    // Since the first look, another planner may have claimed the id, moved its story to the base and deleted its
    // branch.
    if ((await namesInUse(landing)).some((name) => name.endsWith(`${id}.yaml`))) {
      await dropBranch(project.top, branch, commit);
      continue;
    }
    if (isUnsigned) notes.push('The commit is not signed: the signer failed, or wanted a passphrase.');
    return id;
  }
}

/** The commit is built in the draft's own git store, so that the person's index is not touched. */
async function commitOn(
  { project, config, draft, story }: Landing,
  id: string,
  parent: string,
): Promise<{ store: Store; commit: string; isUnsigned: boolean }> {
  const store = new Store(storeDirOf(draft.dir), project.top, process.env as Env);
  await store.ensure();
  await store.fetch(parent);
  const schema = posix.relative(`/${config.stories_dir}`, '/.harness/schemas/story.json');
  const text = `# yaml-language-server: $schema=${schema}\n${storyText({ ...story, story: { ...story.story, id } })}`;
  const tree = await withFiles(store, parent, [[toRepositoryPath(prefixOf(project), plannedFile(config, id)), text]]);
  const message = `${choreMessage({ config, story: { ...story, story: { ...story.story, id } } }, `Plan "${oneLine(story.story.title)}"`, `This adds the approved story ${id}, and changes no code.`)}\n`;
  const identity = await store.identity();
  const signs = await signsCommits(store);
  const signed = signs
    ? await signedCommit(store, { tree, parent, message: Buffer.from(message), identity })
    : undefined;
  return {
    store,
    commit: signed ?? (await store.commit(tree, parent, message, identity)),
    isUnsigned: signs && !signed,
  };
}

async function dropBranch(top: string, branch: string, expected: string): Promise<boolean> {
  if (await isCheckedOut(top, branch)) return false;
  return (await Git.at(top).attempt(['update-ref', '-d', `refs/heads/${branch}`, expected])).ok;
}

/** Commits the story on the base branch and deletes plan/<id>. Returns what prevented that, if anything did. */
async function moveToBase(landing: Landing, id: string, base: string, notes: string[]): Promise<string | undefined> {
  const { top } = landing.project;
  const git = Git.at(top);
  if (isOwnBranch(base, landing.config.branch_prefix)) return "it is a run's or a plan's branch.";
  const claim = (await branchTip(top, planBranch(id))) ?? '';
  let obstacle = 'it kept moving.';
  for (let move = 0; move < MAX_MOVES; move++, await sleep(200)) {
    const tip = await branchTip(top, base);
    if (!tip) return 'it is not a local branch.';
    if (!(await containsStory(landing, id, tip))) {
      const { store, commit } = await commitOn(landing, id, tip);
      const outcome = await publish(store, commit, base, tip);
      if (outcome === 'moved') continue;
      if (outcome === 'checked-out') {
        if ((await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) !== `refs/heads/${base}`)
          return 'it is in use in another worktree, or by a rebase or a bisect.';
        await store.send(commit);
        // A fast-forward that adds one file leaves staged and edited files as they are, and overwrites nothing.
        const flags = ['--ff-only', '--quiet', '--no-autostash', '--no-overwrite-ignore', '--no-squash'];
        const { ok, stderr } = await git.attempt(['merge', ...flags, commit], { env: await store.identity() });
        obstacle = oneLine(stderr, 300);
        if (!ok) continue;
        notes.push(
          `${base} is checked out here, so ${plannedFile(landing.config, id)} was added to your checkout. Nothing else there changed.`,
        );
      }
    }
    await dropBranch(top, planBranch(id), claim);
    return undefined;
  }
  return obstacle;
}
