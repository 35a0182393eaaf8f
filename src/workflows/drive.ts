import { condition, workflowInfo } from '@temporalio/workflow';
import type { RunView, Status } from '../core/run/view.js';
import type { RunInput } from '../core/run/workflow.js';
import type { Mailbox } from './mailbox.js';
import { show } from './show.js';
import type { Steps } from './steps.js';

const MAX_HISTORY = 2000;
const SHORTEST_TIMER_MS = 250;

/** Other workflows that do some of a run's steps. */
export interface Delegates {
  areIdle(): boolean;
  /** Says whether the steps that are due are theirs. */
  take(run: RunView): Promise<boolean>;
}

/**
 * Carries a run to its end: does the steps that are due, sleeps through pauses and waits for a person when escalated.
 * Gives nothing when the workflow should continue as new.
 */
export async function drive(
  steps: Steps,
  mailbox: Mailbox,
  input: RunInput | undefined,
  { delegates, onLook }: { delegates?: Delegates; onLook?: (run: RunView) => void } = {},
): Promise<Status | undefined> {
  for (let isFresh = true; ; isFresh = false) {
    while (mailbox.hasMail()) await mailbox.deliver((mail) => steps.listen(mail));
    const run = steps.run;
    onLook?.(run);
    show(run, input?.searchAttributes === true);

    if (steps.areIdle() && (delegates?.areIdle() ?? true)) {
      if (hasEnded(run)) return run.status;
      if (!isFresh && historyIsLong(input)) return undefined;
    }
    steps.startDue(delegates && (await delegates.take(run)));
    await somethingHappens(run.hold, steps, mailbox);
  }
}

export const hasEnded = ({ status }: RunView): boolean => status === 'completed' || status === 'cancelled';

/** A pause is a durable timer, which any signal cuts short. */
export async function somethingHappens(hold: RunView['hold'], steps: Steps, mailbox: Mailbox): Promise<void> {
  const happened = (): boolean => mailbox.hasMail() || steps.oneHasEnded();
  if (!hold?.until) return condition(happened);
  const pause = Math.max(hold.until - Date.now(), SHORTEST_TIMER_MS);
  if (!(await condition(happened, pause, { summary: hold.summary }))) mailbox.put('time-up');
}

export function historyIsLong(input: RunInput | undefined): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  const most = typeof input?.maxHistory === 'number' ? input.maxHistory : MAX_HISTORY;
  return continueAsNewSuggested || historyLength >= most;
}
