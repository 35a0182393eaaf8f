import type { Notice } from '../notifications/notice.js';
import type { JobSpec } from '../platform/jobs/job.js';
import type { Limit } from '../run/limits/batch.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import type { Accounts } from './accounts.js';

/** What a turn needs of the worker, beyond what every step has. */
export interface TurnContext extends StepContext {
  accounts: Accounts;
  /** The limit of the run's batch that forbids another turn, if one does. */
  batchLimit(): Promise<Limit | undefined>;
  /**
   * Starts the agent. Throws `Interrupted` if the run has been stopped, or has more messages from the person than the
   * `heard` that are in the prompt.
   */
  startAgent(step: StepOf<'turn'>, dir: string, job: JobSpec, heard: number): Promise<void>;
  /** Writes a warning about the running turn into the run's log. */
  warn(step: StepOf<'turn'>, message: string): Promise<void>;
  notify(notice: Notice): Promise<void>;
}
