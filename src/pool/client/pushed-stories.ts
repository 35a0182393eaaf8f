import { isAbsolute, posix, relative, resolve } from 'node:path';
import { GATES } from '../../gates/index.js';
import { UserError } from '../../platform/errors.js';
import { decode } from '../../platform/files/decode.js';
import { exists } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { isAncestor, resolveBase } from '../../platform/git/repository/repository.js';
import { readBlob } from '../../platform/git/store/trees.js';
import type { Project } from '../../platform/git/types.js';
import { prefixOf } from '../../platform/git/workspace/layout.js';
import { say } from '../../platform/terminal/output.js';
import { listPaths, oneLine, shellQuote } from '../../platform/text.js';
import { describeOrigins } from '../../project/config/overrides.js';
import { checkConfig, loadConfig } from '../../project/config/load.js';
import type { Config } from '../../project/config/schema.js';
import { loadPlan } from '../../project/plan/load.js';
import type { Plan } from '../../project/plan/plan.js';
import { readText } from '../../project/source.js';
import { isFolderSpec, storyIdOf } from '../../project/stories/file-names.js';
import { findStory, listStories } from '../../project/stories/find.js';
import { cycleIn, inOrder } from '../../project/stories/graph.js';
import { planBranch } from '../../project/stories/ids.js';
import { Standings, type Standing } from '../../project/stories/standing.js';
import type { PushedStory, RemoteRequest } from '../../run/handle/remote-requests.js';
import { refuseSecrets } from '../../run/start/refusals.js';
import { leaseRef } from '../names.js';
import { refsOn, type Remote } from './remote.js';

export interface TitledStory {
  pushed: PushedStory;
  /** Undefined for a story that only the pool has. */
  title?: string;
}

/** Where `run --pool -m` keeps its story: beside the records, where git ignores it and the person can edit it. */
export const keptStoryOf = ({ root }: Project, { runs_dir }: Config, id: string): string =>
  resolve(root, runs_dir, '.pool', `${id}.yaml`);

/**
 * Finds the pushed commits from which a worker can read each story, and refuses a story that differs from what is
 * pushed.
 */
export class PushedStories {
  readonly #git: Git;
  readonly #plans = new Map<string, Plan | undefined>();
  #standings: Standings | undefined;

  private constructor(
    private readonly project: Project,
    private readonly remote: Remote,
    readonly config: Config,
    /** The remote's branches, tags and leases. */
    private readonly tips: Map<string, string>,
    private readonly base: { ref: string; commit: string },
    private readonly chosen: Pick<PushedStory, 'pipeline' | 'agentFlags'>,
  ) {
    this.#git = Git.at(project.top);
  }

  static async open(
    project: Project,
    remote: Remote,
    { base: ref, pipeline, agentFlags }: { base?: string } & Pick<PushedStory, 'pipeline' | 'agentFlags'>,
  ): Promise<PushedStories> {
    const checked = await checkConfig(project);
    const { config } = await loadConfig(project, checked);
    if (checked.origins.length > 0) say(`The workers do not get your ${describeOrigins(checked.origins)}.`, 'yellow');
    const base = await resolveBase(project.top, ref ?? config.base_branch);
    const tips = await refsOn(project, remote, ['refs/heads/*', 'refs/tags/*', `${leaseRef(remote.key)}/*`]);
    const pushedStories = new PushedStories(project, remote, config, tips, base, { pipeline, agentFlags });
    await pushedStories.#checkBase();
    return pushedStories;
  }

  async everyStory(): Promise<string[]> {
    return listStories(this.project, this.config);
  }

  /** The names of the remote's refs, from which the story ids in use can be read. */
  refs(): string[] {
    return [...this.tips.keys()];
  }

  hasBranch(id: string): boolean {
    return this.tips.has(`refs/heads/${this.config.branch_prefix}${id}`);
  }

  /** Whether the story is merged, or completed on a branch that the remote has too. */
  async isDone(id: string): Promise<boolean> {
    const { kind } = await this.#standingOf(id);
    return kind === 'merged' || (kind === 'completed' && this.hasBranch(id));
  }

  async isReverted(id: string): Promise<boolean> {
    return (await this.#standingOf(id)).kind === 'reverted';
  }

  #standingOf(id: string): Promise<Standing> {
    return (this.#standings ??= new Standings(Git.at(this.project.root), this.config, this.base.commit)).of(id);
  }

  /** Returns the stories, each after those that it depends on. */
  async for(stories: string[]): Promise<TitledStory[]> {
    const ids: string[] = [];
    for (const story of stories) ids.push(await this.#load(story));
    const graph = new Map<string, string[]>();
    for (const [id, plan] of this.#plans) {
      const needs = plan?.story.depends_on ?? [];
      graph.set(id, needs);
      for (const need of needs) if (!this.#plans.has(need) && !(await this.isDone(need))) await this.#load(need);
    }
    const cycle = cycleIn(graph, ids);
    if (cycle) {
      throw new UserError(`These stories depend on each other: ${cycle.join(' -> ')}.`, {
        next: 'Remove one of them from a depends_on.',
      });
    }
    const pushedStories = [];
    for (const id of inOrder(graph, [...new Set(ids)])) {
      const plan = this.#plans.get(id);
      const isKept = plan && resolve(this.project.root, plan.storyFile) === keptStoryOf(this.project, this.config, id);
      if (!plan) say(`${id} is not in this checkout, so the story stays as it was frozen.`, 'yellow');
      pushedStories.push(
        await (isKept ? this.withText(plan) : this.#titled(id, plan, plan && (await this.#pushed(plan)))),
      );
    }
    return pushedStories;
  }

  /** Sends the story's text itself, for a story that is not in git. */
  async withText(plan: Plan): Promise<TitledStory> {
    await refuseSecrets(this.project, plan);
    return this.#titled(plan.story.story.id, plan, { text: plan.storyText });
  }

  #titled(id: string, plan: Plan | undefined, story: PushedStory['story']): TitledStory {
    const { project, base, chosen } = this;
    const pushed = { project: prefixOf(project), id, commit: base.commit, baseRef: this.#baseRef(), story, ...chosen };
    return { pushed, title: plan && oneLine(plan.story.story.title, 100) };
  }

  async #load(story: string): Promise<string> {
    const { project, config, chosen, remote } = this;
    const kept = keptStoryOf(project, config, storyIdOf(story));
    const file = await findStory(project, config, story).catch(async (error: unknown) => {
      if (await exists(kept)) return kept;
      return this.tips.has(leaseRef(`${remote.key}/${story}`)) ? undefined : Promise.reject(error);
    });
    const id = storyIdOf(file ?? story);
    this.#plans.set(
      id,
      file ? (await loadPlan(project, file, { ...chosen, gates: GATES, withLocal: false })).plan : undefined,
    );
    return id;
  }

  async #pushed({ story, storyFile: file, storyText, specFiles = [] }: Plan): Promise<PushedStory['story']> {
    const { remote, base } = this;
    const { id } = story.story;
    const project = prefixOf(this.project);
    if (isAbsolute(file))
      throw new UserError(`${file} lies outside the project.`, { next: `Move it to ${this.config.stories_dir}.` });
    if (isFolderSpec(file)) return this.#inBase(file, specFiles);
    let unpushed: string | undefined;
    for (const place of [base.commit, 'HEAD', planBranch(id), `${remote.name}/${planBranch(id)}`]) {
      const commit = await this.#git.commitAt(place);
      const bytes = commit && (await readBlob(this.#git, commit, posix.join(project, file)));
      const text = bytes && decode(bytes);
      if (!commit || typeof text !== 'string' || text.replaceAll('\r', '') !== storyText.replaceAll('\r', '')) continue;
      if (await this.#isPushed(commit)) return { commit, file };
      unpushed ??= place;
    }
    const push = `git push ${shellQuote(remote.name)} ${shellQuote(unpushed ?? 'HEAD')}`;
    throw new UserError(`${file} is not ${unpushed ? 'pushed' : 'committed'} as it stands, so no worker can read it.`, {
      next: unpushed ? `Push it: \`${push}\`` : `Commit it, then \`${push}\`.`,
    });
  }

  /** A worker reads the files of a spec's folder from the base, so that has to hold each as it stands. */
  async #inBase(file: string, specFiles: string[]): Promise<PushedStory['story']> {
    const { commit, ref } = this.base;
    for (const path of specFiles) {
      const bytes = await readBlob(this.#git, commit, posix.join(prefixOf(this.project), path));
      const texts = [bytes && decode(bytes), await readText(resolve(this.project.root, path))];
      const [pushed, own] = texts.map((text) => typeof text === 'string' && text.replaceAll('\r', ''));
      if (pushed !== own)
        throw new UserError(`${ref} does not hold ${path} as it stands, so no worker can read the spec.`, {
          next: `Commit it there, and push ${ref}.`,
        });
    }
    return { commit, file };
  }

  #baseRef(): string {
    const { ref, commit } = this.base;
    const names = [ref, ref.replace(`${this.remote.name}/`, '')];
    return names.find((name) => this.tips.has(`refs/heads/${name}`)) ?? commit;
  }

  async #checkBase(): Promise<void> {
    const { project, remote, base } = this;
    if (!(await this.#isPushed(base.commit))) {
      const isBranch = await this.#git.commitAt(`refs/heads/${base.ref}`);
      throw new UserError(
        `The base, ${base.ref}, has commits that ${remote.name} lacks, so no worker can start from it.`,
        {
          next: isBranch
            ? `Push it: \`git push ${shellQuote(remote.name)} ${shellQuote(base.ref)}\`. Or give --base one that is pushed.`
            : 'Push a branch that holds it, or give --base one that is pushed.',
        },
      );
    }
    const branch = this.#baseRef();
    if ((this.tips.get(`refs/heads/${branch}`) ?? base.commit) !== base.commit) {
      const cure = 'To give them the newer story and config, pull first.';
      say(`${branch} has moved on ${remote.name}, and the workers get ${base.ref} as it is here. ${cure}`, 'yellow');
    }
    const usesLfs = ['grep', '-qE', '^[^#]*filter=lfs', base.commit, '--', ':(glob)**/.gitattributes'];
    if ((await this.#git.attempt(usesLfs)).ok)
      throw new UserError('The pool does not carry files in Git LFS.', { next: 'Leave --pool out.' });
    const [own, stories] = ['.harness', this.config.stories_dir].map((path) =>
      relative(project.top, `${project.root}/${path}`),
    );
    const paths = [`:(literal)${own}`, `:(exclude,literal)${stories}`];
    const edited = await this.#git.records(['diff', '--name-only', '-z', base.commit, '--', ...paths]);
    if (edited.length > 0)
      say(`The workers read these as ${base.ref} has them, not as they are here: ${listPaths(edited)}`, 'yellow');
  }

  /** A remote tip that has not been fetched cannot be searched, so the remote-tracking branch is used in its place. */
  async #isPushed(commit: string): Promise<boolean> {
    if ([...this.tips.values()].includes(commit)) return true;
    const tracked = `refs/remotes/${this.remote.name}/`;
    const holders = await this.#git.run(['for-each-ref', '--format=%(refname)', `--contains=${commit}`, tracked]);
    if (holders.split('\n').some((ref) => this.tips.has(ref.replace(tracked, 'refs/heads/')))) return true;
    const tip = this.tips.get(`refs/heads/${this.#baseRef()}`);
    return tip !== undefined && isAncestor(this.project.top, commit, tip);
  }
}

type WithoutStory<W> = W extends { order: PushedStory } ? Omit<W, 'order'> : never;
/** A request about a pushed story, without the story. `order` is the signed key that holds it. */
export type StoryAction = WithoutStory<RemoteRequest>;
