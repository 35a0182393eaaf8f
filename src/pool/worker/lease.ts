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
  /** The commit at which this worker last saw the lease ref. `revision` is the last one that it pushed. */
  commit: string | null;
  revision: number;
}

/**
 * A branch is tried only this often, since a remote's rule, such as requiring signed commits, does not go away with
 * time.
 */
const BRANCH_TRIES = 3;

export const sameTenure = (a: Tenure, b: Tenure): boolean => a.holder === b.holder && a.epoch === b.epoch;

const lost = (): ApplicationFailure =>
  ApplicationFailure.nonRetryable('This host does not hold the run.', FAILURES.leaseLost);

/** A worker's exclusive hold on one pooled run. What it knows of the lease is stored in the run's folder. */
export class Lease {
  /**
   * Every environment that the run's jobs have had, for masking secrets. The worker's may have changed since, and an
   * ended run has none.
   */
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

  /** The lease is marked as lost first, so that no job starts after the others have been stopped. */
  async giveUp(): Promise<void> {
    await writeText(join(this.dir, 'lease-lost'), '');
    await stopJobsUnder(join(this.dir, 'steps'));
    await forgetEnv(this.dir);
  }

  async check(): Promise<void> {
    await this.#open();
  }

  /**
   * Pushes a checkpoint. `before` is given when the branch has moved since that state; the branch and the checkpoint
   * are then pushed atomically. Returns why the remote refuses the branch, if a retry would not help.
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
      // A state that moves the branch is pushed before its events are logged, so it is recorded as still to be pushed.
      await this.write({ ...held, commit, revision: (before ?? state).revision });
      // A fetch just before the push would have pruned the branch from the clone, so it is fetched again.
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
      // An earlier push of ours succeeded, although its answer was lost.
      await store.fetch(theirs.commit);
      await this.write({ ...held, commit: theirs.commit });
      return this.keep(state, before);
    }
    if (before) {
      // A checkpoint without the branch must be pushed before the next try, so that a remote that takes no push at all
      // counts only once.
      await this.write({ ...held, revision: -1 });
      // If a person has pushed to the branch, the clone now has their commits, and the repeated step will not deliver.
      const isMoved = (await tipOf(git, state.branch)) !== before.published;
      const isRefused = !isMoved && ++this.#refusals % BRANCH_TRIES === 0;
      // The step had already put the report in the worktree, so that is undone.
      if (before.tree && (isMoved || isRefused)) await workspace.restore(before.tree);
      if (isRefused) return `${mirror.repository} refuses the branch ${state.branch}: ${problem}`;
    }
    throw new Error(`${mirror.repository} did not take the checkpoint: ${problem}`);
  }

  /**
   * Throws if the lease is lost, or if the repository is no longer served here, which leaves its runs to other workers.
   */
  async #open(): Promise<{ held: Held; mirror: Mirror }> {
    const held = await this.held();
    const mirror = held && this.mirrorOf(held.repository);
    if (!held || !mirror) throw lost();
    return { held, mirror };
  }
}
