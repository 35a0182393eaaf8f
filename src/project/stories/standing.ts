// Works out from git alone whether a story is completed or merged. `git` runs in the project's folder, in the person's
// repository or in any clone of it.
import { posix } from 'node:path';
import { combine, holds, mergeTrees, type Conflict, type Tip } from '../../platform/git/repository/combine.js';
import type { Git } from '../../platform/git/command.js';
import { prunedBefore } from '../../platform/git/repository/pruned.js';
import { revertedBefore } from '../../platform/git/repository/reverted.js';
import type { Config } from '../config/schema.js';
import type { Dependency } from './graph.js';

export type Standing =
  | { kind: 'absent'; branch: string }
  /** `dependencies` are what its report says that it was built on. */
  | { kind: 'completed'; branch: string; commit: string; dependencies: Dependency[] }
  | { kind: 'merged' | 'reverted'; branch: string };

type Foundation =
  { kind: 'ready'; commit: string; dependencies: Dependency[] } | { kind: 'missing'; ids: string[] } | Conflict;

export type StandingConfig = Pick<Config, 'branch_prefix' | 'history_dir'>;

interface ReportFacts {
  finished_at?: string;
  tested_commit?: string;
  dependencies?: Dependency[];
}

const MOST_SQUASHES_TRIED = 10;
const LEVEL_FIVE_MARK = 'Implemented by the l5 harness story workflow.';
// A squash lists the messages that it replaces, indented or as bullets.
const LEVEL_FIVE_COMPLETION = /^[ *]*([\w.-]+): .*\n\s*Implemented by the l5 harness story workflow\./gm;

/**
 * The merge status of stories, relative to one commit of the base. The base's history and each story are read only
 * once.
 */
export class Standings {
  readonly #known = new Map<string, Promise<Standing>>();
  #byLevelFive: Promise<Set<string>> | undefined;
  #pruned: Promise<Set<string>> | undefined;
  #reverted: Promise<Set<string>> | undefined;
  #branches: Promise<string[][]> | undefined;

  constructor(
    private readonly git: Git,
    private readonly config: StandingConfig,
    private readonly base: string,
    /**
     * Finds the commit at which a run completed a story. It is needed with `history: local`, where git has no report.
     */
    private readonly deliveredAt: (id: string) => Promise<string | null | undefined> = async () => null,
  ) {}

  of(id: string): Promise<Standing> {
    const standing = this.#known.get(id) ?? this.#find(id);
    this.#known.set(id, standing);
    return standing;
  }

  async #find(id: string): Promise<Standing> {
    const branch = `${this.config.branch_prefix}${id}`;
    const [inBase, tips] = await Promise.all([this.#reportAt(this.base, id), this.#tipsOf(branch)]);
    if (!inBase && (await (this.#pruned ??= prunedBefore(this.git, this.base))).has(id))
      return { kind: 'merged', branch };
    if (!inBase && (await (this.#reverted ??= revertedBefore(this.git, this.base, this.config.history_dir))).has(id))
      return { kind: 'reverted', branch };
    for (const commit of tips) {
      const report = await this.#reportAt(commit, id);
      // A story that was merged while it was reopened has a later report on its branch.
      if (!report || (inBase && (report.finished_at ?? '') <= (inBase.finished_at ?? ''))) continue;
      if (await this.#isUnfinished(commit)) continue;
      // The base may have merged the work before a refresh rewrote the branch. It then lacks only the new report.
      const isRewritten = inBase?.tested_commit && !(await holds(this.git, commit, inBase.tested_commit));
      const parent = isRewritten && (await this.git.commitAt(`${commit}^`));
      if (await this.#hasChangeOf(parent && parent === report.tested_commit ? parent : commit))
        return { kind: 'merged', branch };
      const dependencies = Array.isArray(report.dependencies) ? report.dependencies : [];
      return { kind: 'completed', branch, commit, dependencies };
    }
    if (inBase || (await (this.#byLevelFive ??= this.#levelFiveIn(this.base))).has(id))
      return { kind: 'merged', branch };

    const delivered = await this.deliveredAt(id);
    for (const commit of tips) {
      const isDone =
        (delivered && (await holds(this.git, commit, delivered))) ||
        (await this.#levelFiveIn(`${this.base}..${commit}`)).has(id);
      if (!isDone) continue;
      if (await this.#hasChangeOf(commit)) return { kind: 'merged', branch };
      return { kind: 'completed', branch, commit, dependencies: [] };
    }
    const isKept = delivered && (await this.git.commitAt(delivered));
    return { kind: isKept && (await this.#hasChangeOf(delivered)) ? 'merged' : 'absent', branch };
  }

  /** The commit that a story with these dependencies starts from, or what is in the way. */
  async foundationFor(ids: readonly string[]): Promise<Foundation> {
    const all = await Promise.all(ids.map(async (id) => ({ id, ...(await this.of(id)) })));
    const missing = all.filter(({ kind }) => kind === 'absent' || kind === 'reverted').map(({ id }) => id);
    if (missing.length > 0) return { kind: 'missing', ids: missing };
    const dependencies = all.map(({ id, branch, ...standing }) =>
      standing.kind === 'completed'
        ? { id, branch, commit: standing.commit, merged: false }
        : { id, branch, commit: this.base, merged: true },
    );
    const tips: Tip[] = dependencies.filter(({ merged }) => !merged);
    const combined = await combine(this.git, this.base, tips, await this.absorbedUnder(tips));
    return combined.kind === 'conflict' ? combined : { kind: 'ready', commit: combined.commit, dependencies };
  }

  /** The commits that these stories were built on, and that the base has since taken in by a squash or a rebase. */
  async absorbedUnder(tips: Tip[]): Promise<string[]> {
    const absorbed: string[] = [];
    const found = new Map(tips.map(({ id, commit }) => [commit, id]));
    for (const [tip, story] of found) {
      const built = (await this.#reportAt(tip, story))?.dependencies;
      for (const { id, commit, merged } of Array.isArray(built) ? built : []) {
        if (merged || found.has(commit) || !/^[0-9a-f]{40,64}$/.test(commit)) continue;
        if (!(await holds(this.git, tip, commit)) || (await holds(this.git, this.base, commit))) continue;
        found.set(commit, id);
        if ((await this.of(id)).kind === 'merged') absorbed.push(commit);
      }
    }
    return absorbed;
  }

  /** The tips of the local branch and of each remote's copy, in that order. */
  async #tipsOf(branch: string): Promise<string[]> {
    const args = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes'];
    this.#branches ??= this.git.run(args).then((text) => text.split('\n').map((line) => line.split(' ')));
    const named = (await this.#branches).filter(
      ([, ref]) => ref?.replace(/^refs\/(heads|remotes\/[^/]+)\//, '') === branch,
    );
    return [...new Set(named.map(([commit]) => commit as string))];
  }

  async #reportAt(commit: string, id: string): Promise<ReportFacts | undefined> {
    const path = posix.join(this.config.history_dir, id, 'report.json');
    const text = await this.git.ask(['cat-file', 'blob', `${commit}:./${path}`]);
    try {
      return text === undefined ? undefined : { ...(JSON.parse(text) as ReportFacts) };
    } catch {
      return {};
    }
  }

  async #isUnfinished(commit: string): Promise<boolean> {
    const format = '--format=%(trailers:key=Storyrun-Status,valueonly)';
    return (await this.git.run(['log', '-1', '--no-show-signature', format, commit, '--'])).trim() === 'unfinished';
  }

  async #levelFiveIn(range: string): Promise<Set<string>> {
    const search = ['--no-show-signature', '--fixed-strings', `--grep=${LEVEL_FIVE_MARK}`, '--format=%B'];
    const messages = await this.git.run(['log', ...search, range, '--']);
    return new Set([...messages.matchAll(LEVEL_FIVE_COMPLETION)].map(([, id]) => id as string));
  }

  /** Whether the base has this commit's change: merged, copied commit by commit, or squashed. */
  async #hasChangeOf(commit: string): Promise<boolean> {
    const { git, base } = this;
    if (!(await git.ask(['merge-base', base, commit]))) return false;
    if (!/^\+/m.test(await git.run(['cherry', base, commit]))) return true;
    if (await holds(git, commit, base)) return false;
    const merged = await mergeTrees(git, base, commit);
    const treeOf = (one: string): Promise<string> => git.run(['rev-parse', `${one}^{tree}`]);
    if (typeof merged === 'string') return merged === (await treeOf(base));
    // The conflict may come from edits made after a squash merge, so look for an earlier commit that had the change.
    const touching = await git.run([
      'rev-list',
      '--first-parent',
      '--reverse',
      `${commit}..${base}`,
      '--',
      `:(top,literal)${merged[0]}`,
    ]);
    for (const earlier of touching.split('\n').filter(Boolean).slice(0, MOST_SQUASHES_TRIED))
      if ((await mergeTrees(git, earlier, commit)) === (await treeOf(earlier))) return true;
    return false;
  }
}

export const standingOf = (git: Git, config: StandingConfig, base: string, id: string): Promise<Standing> =>
  new Standings(git, config, base).of(id);
