import { proxyActivities, type ActivityOptions } from '@temporalio/workflow';
import { withAnswer } from '../core/pool/letter.js';
import type { RunView } from '../core/run/view.js';
import type { Mail, RunActivities } from '../core/run/workflow.js';
import { shownGlance } from './show.js';

/** For a run whose host does not poll the workflow's own queue. */
type Placement = Pick<ActivityOptions, 'taskQueue' | 'scheduleToStartTimeout'>;

// Jobs have limits of their own, and a repeated activity re-attaches. So Temporal retries at once and without end, and
// the heartbeat is only there to notice a dead worker.
const activities = (summary: string, placement: Placement): RunActivities =>
  proxyActivities<RunActivities>({
    ...placement,
    summary,
    startToCloseTimeout: '30 days',
    heartbeatTimeout: '6 seconds',
    retry: { initialInterval: '200 ms', maximumInterval: '3 seconds' },
  });

function listen(mail: Mail[], placement: Placement): Promise<RunView> {
  const names = mail.map((item) => (typeof item === 'string' ? item : 'a signed request')).join(', ');
  return activities(names ? `Take up: ${names}` : "Take up the person's requests", placement).listen(mail);
}

/** A run's activities, and the latest that they have said of it. */
export class Steps {
  private readonly running = new Set<number>();
  private ended = false;
  private failure: unknown;
  private view: RunView;
  private answers = shownGlance()?.answers;

  private constructor(
    view: RunView,
    private readonly placement: Placement,
  ) {
    this.view = view;
    this.hear(view);
  }

  static async open(mail: Mail[], placement: Placement = {}): Promise<Steps> {
    return new Steps(await listen(mail, placement), placement);
  }

  get run(): RunView {
    if (this.failure) throw this.failure;
    const { glance } = this.view;
    return { ...this.view, glance: glance && { ...glance, answers: this.answers } };
  }

  async listen(mail: Mail[]): Promise<void> {
    this.hear(await listen(mail, this.placement));
  }

  areIdle(): boolean {
    return this.running.size === 0;
  }

  /** Since the last `startDue`. */
  oneHasEnded(): boolean {
    return this.ended;
  }

  startDue(areAnothers = false): void {
    this.ended = false;
    if (areAnothers) return;
    for (const step of this.view.steps) if (!this.running.has(step.id)) void this.do(step);
  }

  private async do({ id, kind, summary }: RunView['steps'][number]): Promise<void> {
    this.running.add(id);
    try {
      this.hear(await activities(summary, this.placement)[kind](id));
    } catch (error) {
      this.failure = error;
    }
    this.running.delete(id);
    this.ended = true;
  }

  // Activities that run side by side can answer out of order.
  private hear(view: RunView): void {
    if (view.revision >= this.view.revision || view.startedAt !== this.view.startedAt) this.view = view;
    if (view.answer) this.answers = withAnswer(this.answers, view.answer);
  }
}
