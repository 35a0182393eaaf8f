import { ApplicationFailure, Context } from '@temporalio/activity';
import { viewOf } from '../core/run/narrate.js';
import type { RunView } from '../core/run/view.js';
import { nudgesIn, type RunActivities } from '../core/run/workflow.js';
import { readState, runDirOf } from '../host/runs/store.js';
import { Accounts } from './accounts.js';
import { asActivity } from './as-activity.js';
import type { World } from './desk.js';
import { Run } from './run.js';
import { StepRunner } from './runner.js';
import { STEPS } from './steps/index.js';

/**
 * Any local client can call these with anything. So they take no path, command or text: the caller's workflow id names
 * the run, and the run's owner-only state says what is due.
 */
export function runActivities({ home, client, uiUrlOf, lines }: Omit<World, 'accounts'>): RunActivities {
  const world = { home, client, uiUrlOf, lines, accounts: new Accounts(home, client) };
  const open = new Map<string, { run: Run; runner: StepRunner; callers: number }>();

  async function withRun(work: (run: Run, runner: StepRunner) => Promise<void>): Promise<RunView> {
    const caller = Context.current().info.workflowExecution?.workflowId ?? '';
    const dir = runDirOf(home.dir, caller.replace(/(?<=\/.+)\/sprint-\d+$/, ''));
    const state = dir && (open.get(dir)?.run.state ?? (await readState(dir)));
    if (!dir || !state) throw ApplicationFailure.nonRetryable('This home has no such run.', 'NoSuchRun');
    if (!open.has(dir)) {
      const run = new Run(dir, state, world);
      open.set(dir, { run, runner: new StepRunner(run, world), callers: 0 });
    }
    const entry = open.get(dir) as NonNullable<ReturnType<typeof open.get>>;
    entry.callers++;
    try {
      await work(entry.run, entry.runner);
      return viewOf(entry.run.state);
    } finally {
      if (--entry.callers === 0 && entry.run.state.steps.length === 0) open.delete(dir);
    }
  }

  const step = (id: unknown): Promise<RunView> => asActivity(() => withRun((_run, runner) => runner.do(id)));
  return {
    ...(Object.fromEntries(Object.keys(STEPS).map((kind) => [kind, step])) as Record<keyof typeof STEPS, typeof step>),
    listen: (nudges) => asActivity(() => withRun((run) => run.advance(...nudgesIn(nudges)))),
  };
}
