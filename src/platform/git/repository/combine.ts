// Merges that touch no checkout. They write objects, and no ref, index or file of the repository.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git } from '../command.js';
import { splitRecords } from '../../files/names.js';
import { identityOf, readSettings } from '../settings.js';

export interface Tip {
  id: string;
  commit: string;
}

/** `id` conflicts with the story `with`, or with the base when that is null. Paths are the repository's. */
export interface Conflict {
  kind: 'conflict';
  id: string;
  with: string | null;
  paths: string[];
}

export type Combination = { kind: 'combined'; commit: string } | Conflict;

export const holds = async (git: Git, commit: string, ancestor: string): Promise<boolean> =>
  (await git.attempt(['merge-base', '--is-ancestor', ancestor, commit])).ok;

/** The tree that merging two commits gives, or the paths where they conflict. */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<string | string[]> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
  const top = (await git.ask(['rev-parse', '--show-toplevel'])) || git.cwd;
  const { ok, stdout, stderr } = await git.with({}, top).attempt(args);
  const [tree, ...paths] = splitRecords(stdout);
  if (tree) return ok ? tree : [...new Set(paths)];
  if (stderr.startsWith('usage:')) return mergeInScratch(git, ours, theirs);
  throw new Error(`git could not merge ${ours} and ${theirs}: ${stderr}`);
}

/** Before 2.38, git merges only in an index and a folder. */
async function mergeInScratch(repository: Git, ours: string, theirs: string): Promise<string | string[]> {
  const scratch = await mkdtemp(join(tmpdir(), 'storyrun-merge-'));
  try {
    const [GIT_DIR, GIT_WORK_TREE] = await Promise.all([repository.commonDir(), mkdtemp(join(scratch, 'tree-'))]);
    const git = repository.with({ GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE: join(scratch, 'index') }, GIT_WORK_TREE);
    const bases = (await git.run(['merge-base', '--all', ours, theirs])).split('\n');
    await git.run(['read-tree', ours]);
    const { ok, stderr } = await git.attempt(['merge-recursive', ...bases, '--', ours, theirs]);
    if (ok) return await git.run(['write-tree']);
    const unmerged = await git.records(['ls-files', '--unmerged', '-z']);
    if (unmerged.length === 0) throw new Error(`git could not merge ${ours} and ${theirs}: ${stderr}`);
    return [...new Set(unmerged.map((record) => record.slice(record.indexOf('\t') + 1)))];
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The commit takes its date from its parents, so that the same merge always gives the same commit id. */
async function commitOf(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const times = await git.run(['log', '--no-walk', '--no-show-signature', '--format=%ct', ...parents, '--']);
  const date = `@${Math.max(...times.split('\n').map(Number))} +0000`;
  const env = { ...identityOf(await readSettings(git), git.env), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), '-m', message, tree];
  return git.run(args, { env });
}

/**
 * One commit that holds `base` and every tip: one of them if it holds the rest, else merges. `absorbed` are commits
 * whose change the base has without their history, as after a squash; a tip built on one does not conflict with it.
 */
export async function combine(git: Git, base: string, tips: Tip[], absorbed: string[] = []): Promise<Combination> {
  let commit = base;
  for (const [at, tip] of tips.entries()) {
    if (await holds(git, commit, tip.commit)) continue;
    if (await holds(git, tip.commit, commit)) {
      commit = tip.commit;
      continue;
    }
    const ours = absorbed.length > 0 ? await commitOf(git, `${commit}^{tree}`, [commit, ...absorbed], 'ours') : commit;
    const merged = await mergeTrees(git, ours, tip.commit);
    if (typeof merged === 'string') {
      commit = await commitOf(git, merged, [commit, tip.commit], `Merge ${tip.id}`);
      continue;
    }
    // To name the story that it conflicts with, look for the shortest list of earlier stories that still conflicts.
    const earlier = tips.slice(0, at);
    const fewer = at > 0 && (await combine(git, base, [...earlier.slice(0, -1), tip], absorbed));
    if (fewer && fewer.kind === 'conflict') return fewer;
    return { kind: 'conflict', id: tip.id, with: earlier.at(-1)?.id ?? null, paths: merged };
  }
  return { kind: 'combined', commit };
}
