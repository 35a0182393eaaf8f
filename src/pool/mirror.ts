// A worker's own clone of a repository that it serves. It has the remote's branches as its own, and nothing checked out.
import { mergeAgentFlags } from '../project/config/overrides.js';
import { mkdir, mkdtemp, realpath, rename } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { Mutex } from 'async-mutex';
import { execa } from 'execa';
import { GATES } from '../gates/index.js';
import { UserError } from '../platform/errors.js';
import { exists, writeText } from '../platform/files/files.js';
import { draftOf, remove } from '../platform/files/folders.js';
import { Git, NO_MAINTENANCE, configFlags } from '../platform/git/command.js';
import { readBlob } from '../platform/git/store/trees.js';
import type { Project } from '../platform/git/types.js';
import type { Home } from '../platform/home.js';
import { oneLine } from '../platform/text.js';
import { hasSetting } from '../project/config/loose.js';
import { loadPlan } from '../project/plan/load.js';
import { isResolver } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { withResolver } from '../project/plan/resolver.js';
import type { PushedStory } from '../run/handle/remote-requests.js';
import { frozenYaml, withStoryOf } from '../project/stories/copies.js';
import { poolDir, poolEnv } from './membership.js';
import { LEASES, queueOf, repositoryOf, withoutPasswords } from './names.js';

const FETCH_MS = 30 * 60_000;
const PUSH_MS = 10 * 60_000;
const FLAGS = configFlags([
  ...NO_MAINTENANCE,
  'core.hooksPath=/dev/null',
  'http.lowSpeedLimit=1',
  'http.lowSpeedTime=60',
]);
const MIRRORED = ['refs/heads', 'refs/tags', LEASES].map((refs) => `+${refs}/*:${refs}/*`);

export class Mirror {
  readonly repository: string;
  readonly top: string;
  readonly #fetching = new Mutex();
  #fetchBegan = -Infinity;
  #origin: string | undefined;

  constructor(
    private readonly home: Home,
    public url: string,
  ) {
    this.repository = repositoryOf(url);
    const name = posix.basename(this.repository).replace(/[^\w.-]+|^\.+/g, '-') || 'repository';
    this.top = join(poolDir(home), queueOf(this.repository), name);
  }

  async git(folder = ''): Promise<Git> {
    await mkdir(join(this.top, folder), { recursive: true });
    return Git.at(join(this.top, folder), await poolEnv(this.home));
  }

  project(folder: string): Project {
    return { top: this.top, root: join(this.top, folder) };
  }

  /** Concurrent callers share one fetch. A fetch that began less than `maxAgeMs` ago is reused. */
  fetch(maxAgeMs = 0): Promise<void> {
    const since = performance.now() - maxAgeMs;
    return this.#fetching.runExclusive(async () => {
      if (this.#fetchBegan >= since) return;
      const began = performance.now();
      await this.#ensure();
      const quiet = ['--quiet', '--prune', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
      const problem = await this.#runRemote(
        join(this.top, '.git'),
        ['fetch', ...quiet, '--', this.url, ...MIRRORED],
        FETCH_MS,
      );
      if (problem) throw new Error(`${this.repository} cannot be fetched: ${problem}`);
      this.#fetchBegan = began;
    });
  }

  /** Moves all of the refs or none, each only if it is at `from`. Returns why it failed, if it did. */
  push(gitDir: string, moves: { ref: string; from: string | null; to: string }[]): Promise<string | undefined> {
    const leases = moves.map(({ ref, from }) => `--force-with-lease=${ref}:${from ?? ''}`);
    const flags = ['--quiet', '--atomic', '--no-follow-tags', '--no-recurse-submodules', ...leases];
    const specs = moves.map(({ ref, to }) => `${to}:${ref}`);
    return this.#runRemote(gitDir, ['push', ...flags, '--', this.url, ...specs], PUSH_MS);
  }

  /** Loads the plan from the commits that the request names. `old` is the run's current plan, if it has one. */
  async planFor(pushed: PushedStory, old?: Plan, { isForRefresh = false, isCompleted = false } = {}): Promise<Plan> {
    const { project, id, commit, story = old && { text: old.storyText } } = pushed;
    if (!story) throw new UserError(`The request for ${id} names no story, and it has no run to take one from.`);
    const git = await this.git();
    for (const wanted of [commit, ...('commit' in story ? [story.commit] : [])]) {
      if (await git.commitAt(wanted)) continue;
      const next = 'Push it, and run again.';
      throw new UserError(`${this.repository} has no commit ${wanted.slice(0, 12)}.`, { next });
    }
    const folder = await mkdtemp(join(dirname(this.top), 'plan-'));
    try {
      const top = join(folder, 'files');
      const root = join(top, project);
      await mkdir(root, { recursive: true });
      const env = { GIT_DIR: join(this.top, '.git'), GIT_WORK_TREE: top, GIT_INDEX_FILE: join(folder, 'index') };
      await git.with(env, top).run(['read-tree', '--reset', '-u', '--no-recurse-submodules', commit]);

      const frozen = 'text' in story && story.text === old?.storyText ? old : undefined;
      const name = `${id}.yaml`;
      const file = 'text' in story ? join(folder, name) : join(root, story.file);
      if ('text' in story) await writeText(file, frozen ? frozenYaml(frozen) : story.text, { fsync: false });
      else {
        const text = await readBlob(git, story.commit, posix.join(project, story.file));
        if (!text) throw new UserError(`${story.commit.slice(0, 12)} has no file ${story.file}.`);
        // The base may have a symbolic link at the story's path or above it.
        await mkdir(dirname(file), { recursive: true });
        if (!`${await realpath(dirname(file))}/`.startsWith(`${top}/`))
          throw new UserError(`${story.file} lies outside the repository.`);
        await remove(file);
        await writeText(file, text, { fsync: false });
      }
      const pipeline = old ? old.chosenPipeline : pushed.pipeline;
      const { plan: read } = await loadPlan({ root, top }, 'text' in story ? file : story.file, {
        pipeline,
        agentFlags: mergeAgentFlags(old?.agentFlags, pushed.agentFlags),
        gates: GATES,
        withLocal: false,
      });
      const plan = frozen ? withStoryOf(frozen, read) : read;
      // The run's setup and conversations live in the sandbox in which they began, so it is kept unless the config
      // names one.
      if (old && !isCompleted && !(await hasSetting({ root, top }, 'sandbox')))
        plan.config = { ...plan.config, sandbox: old.config.sandbox };
      if ('text' in story) plan.storyFile = old?.storyFile ?? posix.join(plan.config.runs_dir, name);
      return isForRefresh || old?.pipeline.stages.some(isResolver) ? await withResolver({ root, top }, plan) : plan;
    } finally {
      await remove(folder);
    }
  }

  async #ensure(): Promise<void> {
    const gitDir = join(this.top, '.git');
    const git = await this.git();
    if (!(await exists(gitDir))) {
      const draft = await draftOf(gitDir);
      await git.run(['init', '--quiet', '--template=', '--initial-branch=storyrun-has-nothing-checked-out', draft]);
      await rename(join(draft, '.git'), gitDir);
      await remove(draft);
    } else if (this.#origin === this.url) return;
    // Pull requests and trackers find the repository from the clone's remote.
    await git.run(['config', 'remote.origin.url', this.url]);
    this.#origin = this.url;
  }

  /** Runs git against the remote with the worker's own settings and logins. Returns why it failed, if it did. */
  async #runRemote(gitDir: string, args: string[], timeout: number): Promise<string | undefined> {
    const { env } = await this.git();
    const { failed, timedOut, stderr, shortMessage } = await execa('git', [...FLAGS, ...args], {
      cwd: this.top,
      env: { ...env, GIT_DIR: gitDir },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      timeout,
    });
    if (!failed) return undefined;
    return timedOut ? 'it did not answer in time' : oneLine(withoutPasswords(stderr || (shortMessage ?? '')), 500);
  }
}
