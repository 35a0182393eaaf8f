import { join } from 'node:path';
import { outermostNew } from '../change.js';
import type { Checkout } from '../workspace/checkout.js';
import { remove } from '../../files/folders.js';
import { unencryptedIn } from '../store/git-crypt.js';
import { toProjectPath } from '../workspace/layout.js';
import { megabytes, type Unfit } from './left-out-rules.js';
import { filesUnder, isSameFile, listLeftOut, rulesFor, saveFiles } from './left-out.js';
import { isWithin } from '../../files/names.js';
import { resetSubmodules, submoduleEdits } from './submodules.js';
import { changedFiles, needsIn, unfitIn } from './survey.js';
import { ABSENT, GITLINK, compare, pathsIn } from '../store/trees.js';
import type { Undelivered } from '../types.js';

const NOTABLE_BYTES = 5_000_000;
const NOTABLE_FILES = 200;

/** Where a run keeps the files that its agents wrote and that it did not deliver, by their paths in the repository. */
export const leftOutDirOf = (runDir: string): string => join(runDir, 'left-out');

interface Setting {
  runDir: string;
  prefix: string;
  isDisposable: (path: string) => boolean;
  /** Runs work that changes the worktree. */
  exclusively: <T>(work: () => Promise<T>) => Promise<T>;
}

export function undeliveredIn(worktree: Checkout, { runDir, prefix, isDisposable, exclusively }: Setting): Undelivered {
  const { store, exclusions } = worktree;
  return {
    list(since, named = []) {
      const names = new Set(named);
      return worktree.withIndex((git) =>
        listLeftOut(git, {
          isExcluded: exclusions.matches,
          isDisposable,
          isWanted: (path, { ctimeMs }) => ctimeMs >= since || names.has(path),
        }),
      );
    },
    save: (leftOut) =>
      saveFiles(
        worktree.top,
        leftOutDirOf(runDir),
        leftOut.flatMap(({ files }) => files),
      ),
    needs: (question) => needsIn(store.git, { ...question, prefix }),
    unfit: async (from, to) => [
      ...(await unfitIn(store.git, from, to)),
      ...(await unpublishedPointers(worktree, from, to)),
      ...(await unencryptedIn(store, from, to)),
    ],
    oddities: (from, to) => oddities(worktree, from, to, (path) => toProjectPath(prefix, path)),
    submoduleEdits: (tree, since) => exclusively(() => submoduleEdits(worktree, tree, since)),
    resetSubmodules: (tree, edits) => exclusively(() => resetSubmodules(worktree, tree, edits)),
  };
}

async function unpublishedPointers(worktree: Checkout, from: string, to: string): Promise<Unfit[]> {
  const unfit: Unfit[] = [];
  for (const { mode, id, path } of await compare(worktree.store.git, from, to)) {
    if (mode === GITLINK && !(await worktree.isPublished(path, id)))
      unfit.push({ path, problem: `points at ${id.slice(0, 12)}, which no remote of that submodule is known to have` });
  }
  return unfit;
}

async function oddities(
  worktree: Checkout,
  from: string,
  to: string,
  name: (path: string) => string,
): Promise<string[]> {
  const { git } = worktree.store;
  const added = (await changedFiles(git, from, to)).filter(({ before }) => before.mode === ABSENT);
  const paths = added.map(({ path }) => path);
  const rules = await worktree.withIndex((inTree) => rulesFor(inTree, paths));
  const changes = paths.map((path) => ({ path, kind: 'added' as const }));
  const folders = paths.length > NOTABLE_FILES ? outermostNew(changes, await pathsIn(git, from)) : [];
  return [
    ...added.flatMap(({ path, bytes }) =>
      bytes > NOTABLE_BYTES ? `${name(path)} is a new file of ${megabytes(bytes)}.` : [],
    ),
    ...folders.flatMap((folder) => {
      const count = paths.filter((path) => isWithin(path, folder)).length;
      return count > NOTABLE_FILES ? `${name(folder)}/ is a new folder of ${count} files.` : [];
    }),
    ...paths.flatMap((path, at) =>
      rules[at] ? `${name(path)} is delivered although git ignores it, by the rule ${rules[at]}.` : [],
    ),
  ];
}

/**
 * Saves undelivered files before the worktree is removed. A file that one of the `others` trees also has was copied or
 * built, so it is not saved.
 */
export async function saveOnlyCopies(
  undelivered: Undelivered,
  { worktree, runDir, since, others }: { worktree: Checkout; runDir: string; since: number; others: string[] },
): Promise<void> {
  const saved = leftOutDirOf(runDir);
  const leftOut = await undelivered.list(since);
  // Another checkout may have commits of its own.
  const only = leftOut.flatMap(({ kind, path }) =>
    kind === 'checkout' ? filesUnder(worktree.top, `${path}/.git`) : [],
  );
  for (const path of leftOut.flatMap(({ files }) => files)) {
    const same = await Promise.all(others.map((top) => isSameFile(worktree.top, top, path)));
    if (!same.includes(true)) only.push(path);
    else if (await isSameFile(worktree.top, saved, path)) await remove(join(saved, path));
  }
  await saveFiles(worktree.top, saved, only);
}
