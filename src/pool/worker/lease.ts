import { join } from 'node:path';
import { ApplicationFailure } from '@temporalio/activity';
import { UserError } from '../../platform/errors.js';
import { exists, writeJson, writeText } from '../../platform/files/files.js';
import { readStored } from '../../platform/files/stored.js';
import { tipOf } from '../../platform/git/repository/branches.js';
import { storeDirOf } from '../../platform/git/workspace/layout.js';
import { Store } from '../../platform/git/store/store.js';
import type { Home } from '../../platform/home.js';
import { stopJobsUnder } from '../../platform/jobs/index.js';
import type { Env } from '../../platform/processes/variables.js';
import { Mask } from '../../platform/secrets/mask.js';
import { secretsOf } from '../../run/folder/secrets.js';
import { forgetEnv, readEnv, readPlan } from '../../run/folder/store.js';
import { openRunWorkspace } from '../../run/folder/workspace.js';
import { readKey } from '../../run/handle/shared-key.js';
import { FAILURES } from '../../run/protocol.js';
import type { RunState } from '../../run/state/state.js';
import { readCheckpoint, writeCheckpoint, type Tenure } from '../checkpoint.js';
import { maskerFor } from '../masked.js';
import { poolEnv } from '../membership.js';
import type { Mirror } from '../mirror.js';
import { leaseRef } from '../names.js';

/** `lease.json` in the run's folder. */
export interface Held extends Tenure {
  format: 1;
  repository: string;
  /** Where this host last saw the lease ref, and the revision that it has pushed. */
  commit: string | null;
  revision: number;
}

/** A remote's rule for branches, such as signed commits, does not pass with time. */
const BRANCH_TRIES = 3;

export const sameTenure = (a: Tenure, b: Tenure): boolean => a.holder === b.holder && a.epoch === b.epoch;

const lost = (): ApplicationFailure =>
  ApplicationFailure.nonRetryable('This host does not hold the run.', FAILURES.leaseLost);

/** A host's hold on one run of the pool. What it knows of the lease is in the run's folder. */
export class Lease {
  /** The environments that the run's jobs have had. The worker's may have changed since, and an ended run has none. */
  readonly #envs = new Map<string, Env>();
  #refusals = 0;

  constructor(
    private readonly home: Home,
    private readonly dir: string,
    private readonly mirrorOf: (repository: string) => Mirror | undefined,
  ) {}

  /** Undefined once the run has gone to another host. */
  async held(): Promise<Held | undefined> {
    return (await exists(join(this.dir, 'lease-lost'))) ? undefined : readStored(join(this.dir, 'lease.json'));
  }

  write(held: Omit<Held, 'format'>): Promise<void> {
    return writeJson(join(this.dir, 'lease.json'), { format: 1, ...held }, { mode: 0o600 });
  }

  /** Marked first, so that no job starts after the others have been stopped. */
  async giveUp(): Promise<void> {
    await writeText(join(this.dir, 'lease-lost'), '');
    await stopJobsUnder(join(this.dir, 'steps'));
    await forgetEnv(this.dir);
  }

  async check(): Promise<void> {
    await this.#open();
  }

  /**
   * Pushes a checkpoint. With `before`, the branch has moved since that state, and goes out together with this one or not
   * at all. Returns why the branch is refused, if trying again is of no use.
   */
  async keep(state: RunState, before?: RunState): Promise<string | void> {
    const { held, mirror } = await this.#open();
    if (!before && state.revision <= held.revision) return;
    const [key, env] = await Promise.all([readKey(this.home), poolEnv(this.home)]);
    const store = new Store(storeDirOf(this.dir), mirror.top, env);
    const { config } = await readPlan(this.dir, state.plan);
    const workspace = await openRunWorkspace(state, config, env);
    for (const one of [env, await readEnv(this.dir)]) this.#envs.set(JSON.stringify(one), one);
    const secrets = await Promise.all([...this.#envs.values()].map((one) => secretsOf(state.where.root, config, one)));
    const masked = maskerFor(state, workspace, new Mask(secrets.flat()));
    const commit = await writeCheckpoint(store.git, key, state, { ...held, previous: held.commit }, masked);
    const branch =
      before && state.published
        ? [{ ref: `refs/heads/${state.branch}`, from: before.published, to: state.published }]
        : [];
    const lease = { ref: leaseRef(state.workflowId), from: held.commit, to: commit };
    const problem = await mirror.push(store.dir, [lease, ...branch]);
    if (!problem) {
      // A state that moves the branch goes out before its lines are in the log, so it is due once more.
      await this.write({ ...held, commit, revision: (before ?? state).revision });
      // A fetch just before the push would have taken the branch out of the clone.
      return before && mirror.fetch().catch(() => {});
    }

    await mirror.fetch();
    const git = await mirror.git();
    if (((await git.commitAt(lease.ref)) ?? null) !== held.commit) {
      const theirs = await readCheckpoint(git, key, state.workflowId).catch((error: unknown) =>
        error instanceof UserError ? undefined : Promise.reject(error),
      );
      if (!theirs || !sameTenure(theirs, held)) {
        await this.giveUp();
        throw lost();
      }
      // A push of ours arrived, though we never heard so.
      await store.fetch(theirs.commit);
      await this.write({ ...held, commit: theirs.commit });
      return this.keep(state, before);
    }
    if (before) {
      // The lease alone has to go out before the next try, so a remote that takes no push at all counts once.
      await this.write({ ...held, revision: -1 });
      // The fetch has shown the clone a person's commits, so the step that is entered again will not deliver.
      const isMoved = (await tipOf(git, state.branch)) !== before.published;
      const isRefused = !isMoved && ++this.#refusals % BRANCH_TRIES === 0;
      // The step had already put the report in the worktree.
      if (before.tree && (isMoved || isRefused)) await workspace.restore(before.tree);
      if (isRefused) return `${mirror.repository} refuses the branch ${state.branch}: ${problem}`;
    }
    throw new Error(`${mirror.repository} did not take the checkpoint: ${problem}`);
  }

  /** A repository that is no longer served loses its runs to other workers. */
  async #open(): Promise<{ held: Held; mirror: Mirror }> {
    const held = await this.held();
    const mirror = held && this.mirrorOf(held.repository);
    if (!held || !mirror) throw lost();
    return { held, mirror };
  }
}
