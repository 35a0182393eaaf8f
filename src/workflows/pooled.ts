import { ActivityFailure, CancellationScope, TimeoutFailure, continueAsNew, sleep } from '@temporalio/workflow';
import type { Host, PooledInput } from '../core/pool/workflow.js';
import type { RunView, Status } from '../core/run/view.js';
import { drive } from './drive.js';
import { openMailbox, type Mailbox } from './mailbox.js';
import { Queueing, claim, showChange, showEnding } from './pool-queue.js';
import { Steps } from './steps.js';

/** A host's time is waited out in two halves, so that an outage of the cluster, which uses up one, moves no run. */
const SILENCES = 2;

interface Progress extends PooledInput {
  host: Host;
  revision: number;
  silences: number;
}

/** A story in the pool: waits for a free worker, is driven on that one, and goes to another if it falls silent. */
export async function pooled(input?: PooledInput): Promise<Status> {
  const mailbox = openMailbox();
  return CancellationScope.nonCancellable(async () => {
    const host = isHost(input?.host) ? input.host : await new Queueing(mailbox).findHost();
    if (typeof host === 'string') return host;
    const progress = { maxHistory: input?.maxHistory, host, revision: Number(input?.revision) || 0, silences: 0 };
    for (;;) {
      try {
        return await driveOnHost(progress, mailbox);
      } catch (error) {
        if (!(error instanceof ActivityFailure)) throw error;
        if (error.cause instanceof TimeoutFailure && ++progress.silences < SILENCES) continue;
      }
      const { name, searchAttributes } = progress.host;
      const message = `${name} has stopped working on it. It waits for a free worker to take over.`;
      showChange({ status: 'queued', reason: { code: 'host_lost', message }, until: null }, searchAttributes);
      await sleep('1 second');
      const found = await claim(null, progress.revision);
      if (found.kind === 'claimed') Object.assign(progress, { host: found.host, silences: 0 });
      else if (found.kind !== 'waiting') return showEnding(found, searchAttributes);
    }
  });
}

const isHost = (host: Partial<Host> | undefined): host is Host =>
  typeof host?.taskQueue === 'string' && host.taskQueue !== '' && Number(host.takeoverMs) > 0;

/** As `story` does, but on the host's queue. It throws when the host is silent or has lost the lease. */
async function driveOnHost(progress: Progress, mailbox: Mailbox): Promise<Status> {
  const { taskQueue, takeoverMs, searchAttributes } = progress.host;
  const placement = { taskQueue, scheduleToStartTimeout: Math.ceil(takeoverMs / SILENCES) };
  const steps = await mailbox.deliver((mail) => Steps.open(mail, placement));
  progress.silences = 0;
  const onLook = ({ revision }: RunView): void => void (progress.revision = revision);
  const ending = await drive(steps, mailbox, { searchAttributes, maxHistory: progress.maxHistory }, { onLook });
  return ending ?? continueAsNew<typeof pooled>(progress);
}
