import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import { withUsual } from '../core/estimates.js';
import type { Mask } from '../core/mask.js';
import type { Plan } from '../core/plan.js';
import { planNow } from '../core/run/flow.js';
import type { RunState, Step } from '../core/run/state.js';
import type { TimedCommand } from '../core/sample.js';
import type { Lab } from '../gates/types.js';
import type { Home } from '../host/home.js';
import { outboxDir } from '../host/outbox/store.js';
import { openRunWorkspace } from '../host/runs/workspace.js';
import { readEnv, stepDir } from '../host/runs/store.js';
import { stepContext, type StepContext } from '../host/step.js';
import type { Accounts } from './accounts.js';
import type { Lines } from './line.js';
import type { Pool } from './pool/pool.js';
import type { Run } from './run.js';
import type { SuiteSlots } from './suite-slot.js';
import type { StepInput } from '../core/run/protocol.js';

export interface World {
  home: Home;
  client: Client;
  accounts: Accounts;
  lines: Lines;
  suiteSlots: SuiteSlots;
  /** The digest of the workflow code, and whether the namespace has our search attributes. */
  rules: string;
  searchAttributes: boolean;
  pool: Pool;
  /** A workflow's page in the Temporal UI. */
  uiUrlOf?: (workflowId: string) => string | null;
}

/** For work that belongs to no one step. */
export type Engine = Pick<World, 'home' | 'client'>;

/** What a running step has to show. */
export interface Progress {
  action?: string;
  /** The watcher's, about the running turn. */
  warnings?: string[];
  /** Time awake in the running turn. */
  activeMs?: number;
  /** Time awake in each finished job, by label. */
  jobMs: Map<string, number>;
  /** The suites and setups that passed. One that fails may stop early, and says nothing of the usual time. */
  timed?: { command: TimedCommand; ms: number }[];
}

/** All that a step works with: a lab, and the run that it belongs to. */
export interface Desk extends Lab {
  world: World;
  run: Run;
  /** As the workflow held it when it asked for the step. */
  state: RunState;
  plan: Plan;
  mask: Mask;
  /** The folder of the project's outbox. */
  outbox: string;
  progress: Progress;
  /** Aborts with Interrupted when a person stops the run. For waiting that no job's end would cut short. */
  stopped: AbortSignal;
}

export async function openDesk(
  world: World,
  run: Run,
  { state, step: due }: StepInput,
  progress: Progress,
  stopped: AbortSignal,
): Promise<Desk> {
  const { root, top, dir } = state.where;
  const [plan, env] = [planNow(state, await run.plan(state.plan)), await readEnv(dir)];
  const [projectKey = ''] = state.workflowId.split('/');
  const step = contextOf(run, due, progress);
  return {
    world,
    run,
    state,
    plan,
    mask: await run.mask(),
    progress,
    stopped,
    step,
    env,
    workspace: await openRunWorkspace(state, plan.config, env),
    project: { root, top },
    config: plan.config,
    homeDir: world.home.dir,
    runDir: dir,
    resultsDir: join(world.home.dir, 'results', projectKey),
    outbox: outboxDir(world.home.dir, projectKey),
    nonce: state.nonce,
    withSuiteSlot: world.suiteSlots.for({
      top,
      slots: plan.config.suite_slots,
      stepDir: step.dir,
      note: step.note,
      signal: stopped,
    }),
  };
}

function contextOf(run: Run, step: Step, progress: Progress): StepContext {
  const context = stepContext({
    dir: stepDir(run.dir, step.id),
    start: (dir, spec) => run.startJob(step, dir, spec),
    note: (text) => run.chronicle.note(step.id, (progress.action = text)),
  });
  return {
    ...context,
    note: (text, timed) => context.note(withUsual(text, timed && run.state.usual?.commands[timed])),
    async job(label, prepare, timed) {
      const job = await context.job(label, prepare);
      progress.jobMs.set(label, job.activeMs);
      if (timed && job.exitCode === 0) (progress.timed ??= []).push({ command: timed, ms: job.activeMs });
      return job;
    },
  };
}
