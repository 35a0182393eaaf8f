// Predicts, from inside a turn, what the engine will find in the worktree. A sandbox hides the engine's own git store,
// so this takes the same snapshot with the worktree's git and a temporary index. An agent could mislead this check, but
// not the engine's.
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Git } from '../../platform/git/command.js';
import { entryIn } from '../../platform/git/delivery/junk.js';
import { toProjectPath } from '../../platform/git/workspace/layout.js';
import {
  HOW_TO_DELIVER,
  describeFaults,
  describeLeftOut,
  describeSubmoduleEdit,
  type Generated,
  type LeftOut,
} from '../../platform/git/delivery/left-out-rules.js';
import { listLeftOut } from '../../platform/git/delivery/left-out.js';
import { quoteName } from '../../platform/files/names.js';
import { isPublished } from '../../platform/git/store/refs.js';
import { scan } from '../../platform/git/store/scan.js';
import { copyIndex } from '../../platform/git/store/store.js';
import { baseReferences, needsIn, unfitIn } from '../../platform/git/delivery/survey.js';
import { ABSENT, GITLINK, compare, entriesOf } from '../../platform/git/store/trees.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import { openNeeds, type LeftOutRecord } from './left-out-record.js';

const MAX_NOTES = 10;

/** What the check of a writing stage needs to know about its worktree. */
export interface WorktreeCheckInput {
  top: string;
  /** The project's folder in the repository. */
  prefix: string;
  base: string;
  /** The snapshots of the worktree at the start of the stage and at the start of this turn. */
  stageStart: string;
  turnStart: string;
  exclude: string[];
  disposable: string[];
  inPlace: boolean;
  earlier: LeftOutRecord;
}

export interface WorktreeFindings {
  /** Problems that would each turn a gate red. */
  faults: string[];
  /** Things that may be intended, and are mentioned to the agent once. */
  notes: string[];
}

/** `since` is when the turn began, in epoch ms. */
export async function checkWorktree(
  terms: WorktreeCheckInput,
  since: number,
  generated: Generated[],
): Promise<WorktreeFindings> {
  const scratch = await mkdtemp(join(tmpdir(), 'storyrun-check-'));
  try {
    const own = Git.at(terms.top);
    const paths = await own.run([
      'rev-parse',
      '--path-format=absolute',
      '--git-path',
      'index',
      '--git-path',
      'objects',
    ]);
    const [index = '', objects = ''] = paths.split('\n');
    const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_OBJECT_DIRECTORY: join(scratch, 'objects') };
    const git = own.with({ ...env, GIT_ALTERNATE_OBJECT_DIRECTORIES: quoteName(objects) });
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    // The copied index has the files' times, so git does not need to read every file.
    await copyIndex(index, env.GIT_INDEX_FILE);
    await git.run(['read-tree', '--reset', terms.turnStart]);
    return await findProblems(git, terms, { since, generated, ownIndex: terms.inPlace ? undefined : index });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function findProblems(
  git: Git,
  { top, prefix, base, stageStart, turnStart, exclude, disposable, earlier }: WorktreeCheckInput,
  { since, generated, ownIndex }: { since: number; generated: Generated[]; ownIndex: string | undefined },
): Promise<WorktreeFindings> {
  const name = (path: string): string => toProjectPath(prefix, path);
  const among = (patterns: string[]): ((path: string) => boolean) => {
    const matches = pathMatcher(patterns);
    return (path) => matches(name(path));
  };
  const isExcluded = among(exclude);
  const mayPointAt = (path: string, commit: string): Promise<boolean> => isPublished(Git.at(join(top, path)), commit);
  const tree = await scan(git, { base, isExcluded, ownIndex, mayPointAt });

  const dropped = new Set(
    (await compare(git, turnStart, tree)).flatMap(({ path, mode }) => (mode === ABSENT ? path : [])),
  );
  const leftOut = await listLeftOut(git, {
    isExcluded,
    isDisposable: among(disposable),
    isWanted: (path, { ctimeMs }) => ctimeMs >= since || dropped.has(path),
  });
  const question = { from: stageStart, tree, base, prefix, leftOut };
  const declared = [...earlier.generated, ...generated];
  const needs = openNeeds(
    await needsIn(git, { ...question, leftOut: [...earlier.entries, ...leftOut] }),
    declared,
    name,
  );

  const known = await baseReferences(git, question);
  const isDeclared = among(declared.flatMap(({ paths }) => paths));
  const isNews = ({ path, kind }: LeftOut): boolean =>
    !needs.some((need) => need.leftOut.path === path) &&
    !isDeclared(path) &&
    !(kind === 'ignored' && known.some((lines) => lines.reachInto(path)));
  const news = leftOut.filter(isNews).slice(0, MAX_NOTES);
  return {
    faults: describeFaults(await unfitIn(git, stageStart, tree), needs, name),
    notes: [
      ...(await editedSubmodules(git, tree, since)).map((path) => describeSubmoduleEdit(name(path))),
      ...news.map((one) => describeLeftOut(one, name)),
      ...(news.some(({ kind }) => kind === 'ignored') && needs.length === 0 ? [HOW_TO_DELIVER] : []),
    ],
  };
}

async function editedSubmodules(git: Git, tree: string, since: number): Promise<string[]> {
  if (!entryIn(git.cwd, '.gitmodules')) return [];
  const edited: string[] = [];
  for (const { mode, id, path } of await entriesOf(git, tree)) {
    if (mode !== GITLINK || !entryIn(git.cwd, `${path}/.git`)?.isDirectory()) continue;
    const inner = Git.at(join(git.cwd, path));
    const files = [
      ...(await inner.records(['diff', '--name-only', '-z', id, '--'])),
      ...(await inner.records(['ls-files', '-z', '--others', '--exclude-standard'])),
    ];
    if (files.some((file) => (entryIn(inner.cwd, file)?.ctimeMs ?? since) >= since)) edited.push(path);
  }
  return edited;
}
