import { mkdir, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { exists } from '../../files/files.js';
import { isFolder, remove } from '../../files/folders.js';
import { isPlainFileIn } from '../../files/links.js';
import { bytesOf, isWithin, nameOf } from '../../files/names.js';
import type { Git } from '../command.js';
import { identityOf } from '../settings.js';
import { dropDamagedIndex } from '../store/damaged.js';
import { isPublished } from '../store/refs.js';
import { IGNORED, scan } from '../store/scan.js';
import { BASE_REF, copyIndex, type Store } from '../store/store.js';
import { GITLINK, compare, entriesOf, indexEntries, putEntries } from '../store/trees.js';
import { prepareGitDir, type Head } from './git-dir.js';

export interface Exclusions {
  matches: (path: string) => boolean;
  /** The same patterns as lines for `info/exclude`, as closely as that format allows. */
  lines: string[];
}

interface Submodule {
  path: string;
  /** Absent when the person's checkout lacks the commit that the tree names. */
  commit: string | undefined;
  checkout: Checkout;
}

const NO_EXCLUSIONS: Exclusions = { matches: () => false, lines: [] };

/** A folder of files that the store follows through a kept index. Paths are as git names them. */
export class Checkout {
  readonly index: string;

  constructor(
    readonly store: Store,
    readonly name: 'worktree' | 'beside' | `clone${string}`,
    readonly top: string,
    readonly exclusions = NO_EXCLUSIONS,
  ) {
    this.index = join(store.dir, `${name}.index`);
  }

  /** The person's own checkout, in which a build works in place. Its `.git` and its submodules are theirs. */
  get isUserCheckout(): boolean {
    return this.top === this.store.source.cwd;
  }

  withIndex<T>(work: (git: Git) => Promise<T>, index: string | null = this.index): Promise<T> {
    return this.store.withIndex(index, (git) => work(git.with({ GIT_WORK_TREE: this.top }, this.top)));
  }

  /** Records the files as a commit, under the ref that `refOf` names. */
  async record(refOf: (tree: string) => string): Promise<string> {
    const { store } = this;
    const base = await store.refAt(BASE_REF);
    const tree = await this.withIndex(async (git) => {
      if (!(await exists(this.index))) await git.run(['read-tree', base ?? '--empty']);
      const ownIndex = join(this.top, '.git', 'index');
      return scan(git, {
        base,
        isExcluded: this.exclusions.matches,
        ownIndex: !this.isUserCheckout && (await isPlainFileIn(this.top, ownIndex)) ? ownIndex : undefined,
        mayPointAt: (path, commit) => this.isPublished(path, commit),
        ignoresCase: store.ignoresCase,
      });
    });
    const saved = await store.refAt(`refs/saved/${tree}`);
    await store.setRef(refOf(tree), saved ?? (await store.commit(tree, base, 'Snapshot', identityOf([], {}))));
    return tree;
  }

  /** Whether others can fetch this commit, judging by the user's own copy of the submodule. */
  async isPublished(submodule: string, commit: string): Promise<boolean> {
    const { source } = this.store.submodule(submodule);
    return (await exists(join(source.cwd, '.git'))) && isPublished(source, commit);
  }

  /** Records the files before something replaces them. */
  save(): Promise<string> {
    return this.record((tree) => `refs/saved/${tree}`);
  }

  /** Writes the files of `tree` that differ, and removes those that only the index has. `held` is what the index holds, if known. */
  async write(tree: string, held?: string): Promise<void> {
    if (!(await isFolder(this.top))) await remove(this.top).then(() => mkdir(this.top, { recursive: true }));
    await this.withIndex(async (git) => {
      const changed = held
        ? (await compare(git, held, tree)).map(({ path }) => path)
        : await git.records(['diff-index', '--cached', '--name-only', '-z', tree, '--', ':(glob)**/.gitattributes']);
      // New attributes can change how any file is written. An index that is read afresh trusts none of them.
      if (changed.some((path) => basename(path) === '.gitattributes'))
        await git.run(['read-tree', await git.run(['write-tree'])]);
      await git.run(['read-tree', '--reset', '-u', '--no-recurse-submodules', tree]);
    });
  }

  /** Gives the folder's own `.git` this HEAD, and a new index that holds `staged`; with null, what was last written. */
  async setHead(head: Head, staged: string | null = head.commit): Promise<void> {
    await prepareGitDir(this.store, this.top, head, this.exclusions.lines);
    // The new index starts from the kept one, whose file times save the next `git status` from reading every file.
    const own = join(this.top, '.git', 'index');
    if (staged === null) return copyIndex(this.index, own);
    await this.withIndex(async (git) => {
      const index = git.env.GIT_INDEX_FILE!;
      await dropDamagedIndex(this.index);
      if (await exists(this.index)) await copyIndex(this.index, index);
      const ignored = await indexEntries(git, IGNORED);
      await git.run(['read-tree', '--reset', staged]);
      // An ignored file that was added with --force stays in the index. Otherwise the worktree's git would not show it
      // at all.
      const known = new Set(ignored.length > 0 ? await git.records(['ls-files', '-z', ...IGNORED]) : []);
      await putEntries(
        git,
        ignored.filter(({ path }) => !known.has(path)),
      );
      await copyIndex(index, own);
    }, null);
  }

  /** Untracked and ignored paths; a folder is one entry, and ends with a slash. */
  untracked(): Promise<string[]> {
    return this.withIndex((git) => git.records(['ls-files', '-z', '--others', '--directory']));
  }

  async removeUntracked(keep: string[]): Promise<void> {
    const sweep = async (path: string): Promise<void> => {
      if (keep.some((kept) => isWithin(path, kept))) return;
      const full = join(this.top, path);
      if (!keep.some((kept) => isWithin(kept, path)) || !(await isFolder(full))) return remove(full);
      for (const name of await readdir(bytesOf(full), 'buffer')) await sweep(`${path}/${nameOf(name)}`);
    };
    for (const path of await this.untracked()) await sweep(path.replace(/\/$/, ''));
  }

  /** The submodules of `tree` that the person has checked out. */
  async submodules(tree: string): Promise<Submodule[]> {
    if (!(await exists(join(this.top, '.gitmodules')))) return [];
    const found: Submodule[] = [];
    for (const { mode, id, path } of await entriesOf(this.store.git, tree)) {
      if (mode !== GITLINK) continue;
      const store = this.store.submodule(path);
      if ((await exists(join(store.source.cwd, '.git'))) && (await store.source.commitAt(id))) {
        await store.ensure();
        await store.fetch(id);
      } else if (!(await exists(store.dir))) continue;
      found.push({
        path,
        commit: await store.git.commitAt(id),
        checkout: new Checkout(store, this.name, join(this.top, path)),
      });
    }
    return found;
  }
}
