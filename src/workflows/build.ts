import {
  CancellationScope,
  continueAsNew,
  getExternalWorkflowHandle,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { RunView, Status } from '../core/run/view.js';
import type { RunInput } from '../core/run/workflow.js';
import { drive, hasEnded, historyIsLong, somethingHappens, type Delegates } from './drive.js';
import { openMailbox, type Mailbox } from './mailbox.js';
import { show } from './show.js';
import { Steps } from './steps.js';

/** Plans, waits for the person, and hands each sprint to a child. It keeps the timers, and shows the build as a whole. */
export async function build(input?: RunInput): Promise<Status> {
  const mailbox = openMailbox();
  return CancellationScope.nonCancellable(async () => {
    const steps = await Steps.open(mailbox.take());
    const ending = await drive(steps, mailbox, input, { delegates: new Children(mailbox) });
    return ending ?? continueAsNew<typeof build>(input);
  });
}

/** One sprint: its contract, its attempts and its commit. */
export async function sprint(): Promise<void> {
  const mailbox = openMailbox();
  const { workflowId, parent } = workflowInfo();
  const tellParent = teller(parent?.workflowId);
  return CancellationScope.nonCancellable(async () => {
    const steps = await Steps.open(mailbox.take());
    for (let isFresh = true; ; isFresh = false) {
      while (mailbox.hasMail()) await steps.listen(mailbox.take());
      const run = steps.run;
      const isOver = hasEnded(run) || !workflowId.endsWith(`/${run.sprint?.name}`);
      if (isOver && steps.areIdle()) return;
      if (!isFresh && steps.areIdle() && historyIsLong(undefined)) return continueAsNew<typeof sprint>();
      show(run, false);
      steps.startDue(isOver);
      await tellParent(run);
      await somethingHappens(null, steps, mailbox);
    }
  });
}

/** Has the other workflow look at the run, once for each change, so that the two never echo. */
function teller(workflowId: string | undefined): (run: RunView) => Promise<void> {
  let told = -1;
  return async ({ revision }) => {
    if (!workflowId || revision <= told) return;
    told = revision;
    await getExternalWorkflowHandle(workflowId)
      .signal('inbox')
      .catch(() => {});
  };
}

class Children implements Delegates {
  private running: ReturnType<typeof teller> | undefined;
  /** Sprints whose child was terminated or could not start. The build does their steps itself. */
  private readonly orphans = new Set<string>();
  private readonly mailbox: Mailbox;

  constructor(mailbox: Mailbox) {
    this.mailbox = mailbox;
  }

  areIdle(): boolean {
    return !this.running;
  }

  async take(run: RunView): Promise<boolean> {
    if (this.running) await this.running(run);
    else if (!run.sprint || hasEnded(run) || this.orphans.has(run.sprint.name)) return false;
    else void this.follow(run.sprint);
    return true;
  }

  private async follow({ name, title }: NonNullable<RunView['sprint']>): Promise<void> {
    const workflowId = `${workflowInfo().workflowId}/${name}`;
    const started = startChild(sprint, { workflowId, staticSummary: title });
    const tell = teller(workflowId);
    this.running = (run) =>
      started.then(
        () => tell(run),
        () => {},
      );
    await started.then((child) => child.result()).catch(() => this.orphans.add(name));
    this.running = undefined;
    this.mailbox.put();
  }
}
