import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { remove } from '../../files/folders.js';
import { cleanPattern, pathMatcher } from '../../files/patterns.js';
import { KeyedMutex } from '../../keyed-mutex.js';
import { leaksIn } from '../delivery/leaks.js';
import { saveOnlyCopies, undeliveredIn } from '../delivery/undelivered.js';
import { publish } from '../repository/branches.js';
import { commitsTouching } from '../store/history.js';
import { copyRefs } from '../store/refs.js';
import { mentionsIn } from '../store/search.js';
import { Store } from '../store/store.js';
import {
  ABSENT,
  amongPaths,
  compare,
  entriesOf,
  pathsIn,
  readThroughLinks,
  withEntries,
  withFiles,
  withPathsFrom,
  writeDiff,
} from '../store/trees.js';
import type { Workspace, WorkspaceOptions } from '../types.js';
import { collectCommit, stageCommit } from './candidate.js';
import { Checkout, type Exclusions } from './checkout.js';
import { checkOutExactly, isEdited, untrackedIn } from './clone.js';
import type { Head } from './git-dir.js';
import { hasCommitHooks } from './hooks.js';
import { inPlace } from './in-place.js';
import {
  besideTopOf,
  CLONE_NUMBERS,
  cloneNameOf,
  cloneTopOf,
  prefixOf,
  scratchDirOf,
  storeDirOf,
  toProjectPath,
  toRepositoryPath,
  worktreeTopOf,
} from './layout.js';
import { removeTreesFolder } from './trees-folder.js';
import { ensureWorktree, removeWorktree, resetHead, restore, snapshotRef } from './worktree.js';

/** Allows one change at a time to a folder, however many workspaces are open on it. */
const locks = new KeyedMutex();

function exclusionsOf(prefix: string, patterns: string[]): Exclusions {
  const matches = pathMatcher(patterns);
  const literalPrefix = prefix.replace(/[[*?\\]/g, '\\$&');
  return {
    matches: (path) => matches(toProjectPath(prefix, path)),
    lines: patterns.map((pattern) => `/${toRepositoryPath(literalPrefix, cleanPattern(pattern))}`),
  };
}

export function openWorkspace(options: WorkspaceOptions): Workspace {
  const { project, dir, branch, env } = options;
  const prefix = prefixOf(project);
  const inRepository = (path: string): string => toRepositoryPath(prefix, path);
  const inProject = (path: string): string => toProjectPath(prefix, path);

  const store = new Store(storeDirOf(dir), project.top, env);
  const exclusions = exclusionsOf(prefix, options.exclude);
  const first = new Checkout(store, 'worktree', options.inPlace ? project.top : worktreeTopOf(dir), exclusions);
  const second = new Checkout(store, 'beside', besideTopOf(dir), exclusions);
  const worktree = options.isBeside ? second : first;
  const { cloneNumber = 1 } = options;
  const clone = new Checkout(store, cloneNameOf(cloneNumber), cloneTopOf(dir, cloneNumber), exclusions);

  const patterns = { exclude: options.exclude, disposable: options.disposable ?? [] };
  const undelivered = undeliveredIn(worktree, {
    runDir: dir,
    prefix,
    isDisposable: exclusionsOf(prefix, patterns.disposable).matches,
    exclusively: (work) => locks.runExclusive(worktree.top, work),
  });

  const idOf = (revision: string): Promise<string> => store.git.run(['rev-parse', '--verify', revision]);
  const headAt = async (commit: string): Promise<Head> => ({ commit: await idOf(`${commit}^{commit}`), branch });
  const pathsFrom: Workspace['withPathsFrom'] = (tree, source, paths) =>
    withPathsFrom(store, tree, source, amongPaths(paths.map(inRepository)));
  async function without(tree: string, omit: (path: string) => boolean): Promise<string> {
    const omitted = await entriesOf(store.git, tree, (path) => omit(inProject(path)));
    return withEntries(
      store,
      tree,
      omitted.map((entry) => ({ ...entry, mode: ABSENT })),
    );
  }
  // The project's folder is made too, since a commit may hold nothing in it.
  const change = <T>({ top }: Checkout, work: () => Promise<T>): Promise<T> =>
    locks.runExclusive(top, async () => {
      const result = await work();
      mkdirSync(join(top, prefix), { recursive: true });
      return result;
    });

  const workspace: Workspace = {
    worktreeTop: worktree.top,
    worktreeDir: join(worktree.top, prefix),
    cloneDir: join(clone.top, prefix),
    cloneNumber,
    inClone: (number) => openWorkspace({ ...options, cloneNumber: number }),
    patterns,
    undelivered,
    isBeside: options.isBeside ?? false,
    beside: () => openWorkspace({ ...options, isBeside: true }),

    ensure: (base, tree = base) =>
      change(worktree, async () => {
        await store.ensure();
        await store.fetch(base);
        return ensureWorktree(worktree, await headAt(base), tree);
      }),
    fetch: (commit) => store.fetch(commit).then(() => copyRefs(store)),
    snapshot: (label) => locks.runExclusive(worktree.top, () => worktree.record(() => snapshotRef(label))),
    restore: (tree) => change(worktree, () => restore(worktree, tree)),
    resetHead: (commit) => locks.runExclusive(worktree.top, async () => resetHead(worktree, await headAt(commit))),

    untrackedInWorktree: async () => (await worktree.untracked()).map((path) => inProject(path.replace(/\/$/, ''))),

    treeOf: (commit) => idOf(`${commit}^{tree}`),
    async leaks(mask, from, to) {
      const changed = mask.secrets.length > 0 ? await compare(store.git, from, to) : [];
      const paths = changed.flatMap(({ path, mode }) => (mode === ABSENT ? [] : path));
      const leaks = await leaksIn(store.git, mask, from, to, paths);
      return leaks.map(({ path, names }) => ({ path: inProject(path), names }));
    },
    changes: async (from, to) =>
      (await compare(store.git, from, to)).map(({ path, mode, before }) => ({
        path: inProject(path),
        kind: mode === ABSENT ? 'deleted' : before.mode === ABSENT ? 'added' : 'modified',
      })),
    writeDiff: async (from, to, file, { paths, ...form } = {}) =>
      writeDiff(store.git, [from, paths ? await pathsFrom(from, to, paths) : to], file, form),
    listFiles: async (tree) => (await pathsIn(store.git, tree)).map(inProject),
    mentions: async (tree, texts) =>
      (await mentionsIn(store.git, tree, texts)).map(({ path, text }) => ({ path: inProject(path), text })),
    commitsTouching: async (commit, paths) =>
      (await commitsTouching(store.git, commit, paths.map(inRepository))).map((files) => files.map(inProject)),
    async blobIds(tree, matches) {
      const entries = await entriesOf(store.git, tree, (path) => matches(inProject(path)));
      return Object.fromEntries(entries.map(({ path, id }) => [inProject(path), id]));
    },
    readFile: (tree, path) => readThroughLinks(store.git, tree, inRepository(path)),
    withPathsFrom: pathsFrom,
    withoutPaths: (tree, paths) => without(tree, amongPaths(paths)),
    withFiles: (tree, files) =>
      withFiles(
        store,
        tree,
        Object.entries(files).map(([path, content]) => [inRepository(path), content]),
      ),
    async exportTo(top, tree, omit) {
      const kept = await without(tree, omit);
      await remove(top);
      mkdirSync(join(top, prefix), { recursive: true });
      await store.withIndex(null, (git) =>
        git.with({ GIT_WORK_TREE: top }, top).run(['read-tree', '--reset', '-u', '--no-recurse-submodules', kept]),
      );
      return join(top, prefix);
    },
    commitTree: async (tree, parent, message) => store.commit(tree, parent, message, await store.identity()),

    checkoutClone: (commit, { keep = [] } = {}) =>
      change(clone, async () => checkOutExactly(clone, await headAt(commit), keep.map(inRepository))),
    isCloneEdited: () => isEdited(clone),
    untrackedInClone: async () =>
      (await untrackedIn(clone)).map((path) =>
        path.endsWith('/') ? `${inProject(path.slice(0, -1))}/` : inProject(path),
      ),
    stageCommit: (parent, message) =>
      locks.runExclusive(clone.top, async () => stageCommit(clone, options, (await headAt(parent)).commit, message)),
    collectCommit: () => locks.runExclusive(clone.top, () => collectCommit(clone, options.signingMs)),
    hasCommitHooks: () => locks.runExclusive(clone.top, () => hasCommitHooks(clone)),

    publish: (commit, name, expected) => publish(store, commit, name, expected),
    async removeTrees(since = 0) {
      const saveRest = (): Promise<void> =>
        saveOnlyCopies(undelivered, { worktree, runDir: dir, since, others: [clone.top, project.top] });
      await locks.runExclusive(worktree.top, () => removeWorktree(worktree, saveRest));
      // What a turn left out of its snapshot there was saved when the turn ended, and nobody else works in it.
      await locks.runExclusive(second.top, () => removeWorktree(second, async () => {}));
      for (const top of CLONE_NUMBERS.map((number) => cloneTopOf(dir, number)))
        await locks.runExclusive(top, () => remove(top));
      await remove(scratchDirOf(dir));
      removeTreesFolder(dir);
    },
  };
  return options.inPlace ? inPlace(store, branch, clone.top, workspace) : workspace;
}
