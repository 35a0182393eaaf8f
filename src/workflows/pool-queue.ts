import { CancellationScope, condition, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Glance } from '../core/pool/glance.js';
import { withAnswer, type Sealed } from '../core/pool/letter.js';
import { UNSTARTED } from '../core/pool/unstarted.js';
import { slotQueueOf, type Ending, type Host, type PoolActivities } from '../core/pool/workflow.js';
import type { Status } from '../core/run/view.js';
import type { Mail } from '../core/run/workflow.js';
import type { Mailbox } from './mailbox.js';
import { showGlance, shownGlance } from './show.js';

/** The command that starts the workflow sends the order at once, unless it dies. */
const ORDER_PATIENCE = '1 minute';

const pool = (summary: string, taskQueue?: string): PoolActivities =>
  proxyActivities<PoolActivities>({
    summary,
    taskQueue,
    startToCloseTimeout: '1 hour',
    heartbeatTimeout: '10 seconds',
    retry: { initialInterval: '500 ms', backoffCoefficient: 1.5, maximumInterval: '10 seconds' },
  });

export const claim: PoolActivities['claim'] = (order, revision) =>
  pool('Wait for a free worker', slotQueueOf(workflowInfo().taskQueue)).claim(order, revision);

export function showChange(change: Partial<Glance>, searchAttributes = false): Status {
  const glance = { ...UNSTARTED, ...shownGlance(), ...change };
  showGlance(glance, searchAttributes);
  return glance.status;
}

export const showEnding = (ending: Ending, searchAttributes = false): Status =>
  showChange(
    ending.kind === 'done'
      ? { status: 'completed', reason: null, needs: undefined, ...ending.glance }
      : { status: 'escalated', reason: { code: 'refused', message: ending.message }, needs: undefined },
    searchAttributes,
  );

async function seekHost(order: Sealed): Promise<Host | Ending> {
  for (let shown: string | null = null; ;) {
    let found: Awaited<ReturnType<PoolActivities['vet' | 'claim']>> = await pool('Look at the remote').vet(
      order,
      shown,
    );
    if (found.kind === 'ready') {
      const reason = { code: 'no_slot', message: 'It waits for a free worker.' };
      showChange({ status: 'queued', reason, needs: undefined });
      found = await claim(order, 0);
    }
    if (found.kind !== 'waiting') return found.kind === 'claimed' ? found.host : found;
    shown = found.message;
    showChange({ status: 'queued', reason: { code: found.code, message: found.message }, needs: found.needs });
  }
}

/** A run until it has a host. There is no state to apply a request to yet, so pausing and cancelling are done here. */
export class Queueing {
  private order: Sealed | undefined;
  private readonly forTheHost: Sealed[] = [];
  private seeking: CancellationScope | undefined;
  private found: Host | Ending | undefined;
  private hold: 'paused' | 'cancelled' | undefined;

  constructor(private readonly mailbox: Mailbox) {}

  /** A status means that the run ends here. */
  async findHost(): Promise<Host | Status> {
    const { mailbox } = this;
    if (!(await condition(() => mailbox.hasMail(), ORDER_PATIENCE))) this.hold = 'cancelled';
    for (;;) {
      while (!this.found && mailbox.hasMail()) for (const mail of mailbox.take()) await this.hear(mail);
      if (this.hold) {
        const message = `${this.hold === 'paused' ? 'Paused' : 'Cancelled'} before a worker took it.`;
        showChange({ status: this.hold, reason: { code: this.hold, message }, needs: undefined });
        if (this.hold === 'cancelled') return 'cancelled';
      } else if (this.found) {
        if ('kind' in this.found) return showEnding(this.found);
        // To a run that was on hold, the order means "resume".
        mailbox.putBack([this.order as Sealed, ...this.forTheHost]);
        return this.found;
      } else if (this.order && !this.seeking) this.seek(this.order);
      await condition(() => mailbox.hasMail() || this.found !== undefined);
    }
  }

  private seek(order: Sealed): void {
    const scope = (this.seeking = new CancellationScope());
    void scope
      .run(() => seekHost(order))
      .catch((error: unknown): Ending => ({ kind: 'refused', message: String(error) }))
      .then((found) => scope === this.seeking && (this.found = found));
  }

  private startOver(hold: Queueing['hold']): void {
    if (this.hold === 'cancelled') return;
    this.seeking?.cancel();
    this.seeking = this.found = undefined;
    this.hold = hold;
  }

  private async hear(mail: Mail): Promise<void> {
    if (mail === 'pause' || mail === 'pause-now') return this.startOver('paused');
    if (mail === 'cancel') return this.startOver('cancelled');
    if (typeof mail === 'string') return mail === 'wake' && this.hold ? this.startOver(undefined) : undefined;

    const read = await pool('Check a signature').read(mail);
    const type = 'type' in read ? read.type : undefined;
    const refusal =
      'refusal' in read ? read.refusal : type === 'approve' ? 'It is queued, and waits for no approval.' : undefined;
    if (type === 'run') this.order = mail;
    if (type === 'run' || (type === 'resume' && this.hold)) this.startOver(undefined);
    if (type === 'steer' && !this.forTheHost.some(({ id }) => id === mail.id)) this.forTheHost.push(mail);
    if (refusal && !this.order) this.found = { kind: 'refused', message: refusal };
    showChange({
      ...(type === 'run' && { status: 'queued', reason: null }),
      answers: withAnswer(shownGlance()?.answers, { id: mail.id, refusal }),
    });
  }
}
