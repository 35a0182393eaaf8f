import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Answer } from '../core/pool/letter.js';
import { viewOf } from '../core/run/narrate.js';
import type { RunView } from '../core/run/view.js';
import { nudgesIn, type RunActivities } from '../core/run/workflow.js';
import { readState, runDirOf } from '../host/runs/store.js';
import { Accounts } from './accounts.js';
import { asActivity } from './as-activity.js';
import type { World } from './desk.js';
import { glanceAt, takeLetter } from './pool/letters.js';
import { Run } from './run.js';
import { StepRunner } from './runner.js';
import { STEPS } from './steps/index.js';

/**
 * Any local client can call these with anything. So they take no path, command or unsigned text: the caller's
 * workflow id names the run, and the run's owner-only state says what is due.
 */
export function runActivities({ home, client, uiUrlOf, lines, pool }: Omit<World, 'accounts'>): RunActivities {
  const world = { home, client, uiUrlOf, lines, pool, accounts: new Accounts(home, client) };
  const open = new Map<string, { run: Run; runner: StepRunner; callers: number }>();

  async function withRun(work: (run: Run, runner: StepRunner) => Promise<Answer | void>): Promise<RunView> {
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
      const answer = (await work(entry.run, entry.runner)) ?? undefined;
      return { ...viewOf(entry.run.state), answer, glance: await glanceAt(entry.run) };
    } finally {
      if (--entry.callers === 0 && entry.run.state.steps.length === 0) open.delete(dir);
    }
  }

  const step = (id: unknown): Promise<RunView> =>
    asActivity(() => withRun((run, runner) => pool.seats.during(run, () => runner.do(id))));
  async function listen(run: Run, mail: unknown): Promise<Answer | undefined> {
    await run.advance(...nudgesIn(mail));
    const answer = await takeLetter(pool, run, mail);
    pool.seats.note(run.state);
    return answer;
  }
  return {
    ...(Object.fromEntries(Object.keys(STEPS).map((kind) => [kind, step])) as Record<keyof typeof STEPS, typeof step>),
    listen: (mail) => asActivity(() => withRun((run) => listen(run, mail))),
  };
}
