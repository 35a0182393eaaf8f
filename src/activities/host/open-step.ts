import { join } from 'node:path';
import { outboxDir } from '../../backlog/outbox/store.js';
import { planNow } from '../../flows/index.js';
import { stepJobs, type StepJobs } from '../../platform/jobs/step.js';
import { readEnv, stepDir } from '../../run/folder/store.js';
import { openRunWorkspace } from '../../run/folder/workspace.js';
import type { StepInput } from '../../run/protocol.js';
import { isBeside, seenFromBeside } from '../../run/state/beside.js';
import type { Step } from '../../run/state/steps.js';
import type { Progress } from '../../run/steps/context.js';
import { withUsual } from '../../run/view/estimates.js';
import type { TurnContext } from '../../turns/context.js';
import type { Deps } from './deps.js';
import type { Run } from './run.js';

export async function openStep(
  deps: Deps,
  run: Run,
  { state, step: due }: StepInput,
  progress: Progress,
  stopped: AbortSignal,
): Promise<TurnContext> {
  const { root, top, dir } = state.where;
  const frozenPlan = await run.plan(state.plan);
  const [plan, env] = [planNow(state, frozenPlan), await readEnv(dir)];
  const [projectKey = ''] = state.workflowId.split('/');
  const step = contextOf(run, due, progress);
  const workspace = await openRunWorkspace(state, plan.config, env);
  return {
    engine: { home: deps.home, client: deps.client },
    accounts: deps.accounts,
    batchLimit: async () => (await deps.queues.of(state)).limitFor(state, deps.pool),
    startAgent: (...job) => run.startJob(...job),
    warn: (turn, message) => run.eventLog.warn(turn, message),
    notify: (notice) => run.notify(notice),
    // A turn in the second worktree is taken like any other, and only finds that tree in the place of the first.
    state: isBeside(due) ? seenFromBeside(state) : state,
    workspace: isBeside(due) ? workspace.beside() : workspace,
    plan,
    frozenPlan,
    mask: await run.mask(),
    progress,
    stopped,
    step,
    env,
    project: { root, top },
    config: plan.config,
    homeDir: deps.home.dir,
    runDir: dir,
    resultsDir: join(deps.home.dir, 'results', projectKey),
    outbox: outboxDir(deps.home.dir, projectKey),
    nonce: state.nonce,
    withSuiteSlot: deps.suiteSlots.for({
      top,
      slots: plan.config.suite_slots,
      stepDir: step.dir,
      note: step.note,
      signal: stopped,
    }),
  };
}

function contextOf(run: Run, step: Step, progress: Progress): StepJobs {
  const context = stepJobs({
    dir: stepDir(run.dir, step.id),
    start: (dir, spec) => run.startJob(step, dir, spec),
    note: (text) => run.eventLog.note(step.id, (progress.action = text)),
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
