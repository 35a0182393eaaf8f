// Carries a branch's change onto another base, in the store. Paths are as git names them.
import { mkdtemp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { remove } from '../../files/folders.js';
import { joinRecords } from '../../files/names.js';
import { signedCommit, signsCommits } from './signing.js';
import type { Store } from './store.js';

export interface Merge {
  /** A file in conflict holds its markers, or the version of the side that kept it. */
  tree: string;
  conflicts: Conflict[];
}

export interface Sides {
  /** The common ancestors. */
  from: string[];
  base: string;
  story: string;
  /** The names that conflict markers show. */
  labels?: [base: string, story: string];
}

/** A three-way merge of commits. `merge-tree` can be told the ancestor only from git 2.40. */
export async function merge(store: Store, { from, base, story, labels = ['base', 'story'] }: Sides): Promise<Merge> {
  const top = await mkdtemp(join(dirname(store.dir), 'merge-'));
  try {
    return await store.withIndex(null, async (indexed) => {
      const names = { [`GITHEAD_${base}`]: labels[0], [`GITHEAD_${story}`]: labels[1] };
      const style = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'merge.conflictStyle', GIT_CONFIG_VALUE_0: 'diff3' };
      const git = indexed.with({ GIT_WORK_TREE: top, ...names, ...style }, top);
      await git.run(['read-tree', base]);
      const { ok, stderr } = await git.attempt(['merge-recursive', ...from, '--', base, story]);
      const stages = new Map<string, string>();
      for (const record of await git.records(['ls-files', '--unmerged', '-z'])) {
        const tab = record.indexOf('\t');
        stages.set(record.slice(tab + 1), `${stages.get(record.slice(tab + 1)) ?? ''}${record[tab - 1]}`);
      }
      if (!ok && stages.size === 0) throw new Error(`git could not merge ${story} onto ${base}: ${stderr}`);
      if (stages.size > 0) {
        // Git writes only the files that it had to change, and where a file meets a folder, under another name.
        const written = await git.records(['ls-files', '--others', '-z']);
        const unwritten = (await git.records(['ls-files', '--deleted', '-z'])).filter((path) =>
          stages.get(path)?.includes('2'),
        );
        await git.attempt(['checkout-index', '--stage=2', '-z', '--stdin'], { input: joinRecords(unwritten) });
        const input = joinRecords([...stages.keys(), ...written]);
        await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
      }
      const did = (held: string, stage: string): Conflict['base'] => (held.includes(stage) ? 'changed' : 'deleted');
      const conflicts = [...stages].map(([path, held]) => ({ path, base: did(held, '2'), story: did(held, '3') }));
      return { tree: await git.run(['write-tree']), conflicts };
    });
  } finally {
    await remove(top);
  }
}

export interface Commit {
  id: string;
  parents: string[];
  author: { name: string; email: string; date: string };
  message: string;
}

/** What `tip` has and none of `others` has, oldest first. */
export async function commitsOf(store: Store, tip: string, others: string[]): Promise<Commit[]> {
  const form = ['-z', '--reverse', '--topo-order', '--no-show-signature', '--format=%H%n%P%n%an%n%ae%n%aI%n%B'];
  const text = await store.git.run(['log', ...form, tip, ...others.map((other) => `^${other}`), '--']);
  return (text.match(/[^\0]+/g) ?? []).map((record) => {
    const [id = '', parents = '', name = '', email = '', date = '', ...lines] = record.split('\n');
    return { id, parents: parents.split(' '), author: { name, email, date }, message: lines.join('\n') };
  });
}

/**
 * Makes each commit again on `base`, with its author and message, as a rebase does. `tidy` says what a tree is to
 * become; a commit that then changes nothing is left out. Undefined when one of them conflicts.
 */
export async function replay(
  store: Store,
  commits: Commit[],
  base: string,
  tidy: (commit: string) => Promise<string>,
): Promise<string | undefined> {
  const [committer, signs] = [await store.identity(), await signsCommits(store)];
  let parent = base;
  for (const { id, parents, author, message } of commits) {
    const from = await tidy(parents[0] as string);
    const { tree, conflicts } = await merge(store, { from: [from], base: parent, story: await tidy(id) });
    if (conflicts.length > 0) return undefined;
    if (tree === (await store.git.run(['rev-parse', `${parent}^{tree}`]))) continue;
    const by = { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date };
    const identity = { ...committer, ...by };
    const signed = signs && (await signedCommit(store, { tree, parent, message: Buffer.from(message), identity }));
    parent = signed || (await store.commit(tree, parent, message, identity));
  }
  return parent;
}

/** A path that git could not merge. `story` and `base` say what each side did to it. */
export interface Conflict {
  path: string;
  story: 'changed' | 'deleted';
  base: 'changed' | 'deleted';
}
