import type { GateContext } from '../../gates/context.js';
import type { TimedCommand } from '../../platform/jobs/timed-commands.js';
import type { Mask } from '../../platform/secrets/mask.js';
import type { EngineAccess } from '../../platform/temporal/access.js';
import type { Plan } from '../../project/plan/plan.js';
import type { RunState } from '../state/state.js';

/** What a running step has to show. */
export interface Progress {
  action?: string;
  /** What the watcher has warned of in the running turn. */
  warnings?: string[];
  /** How long the turn has run, less any time that the machine slept. */
  activeMs?: number;
  /** The same for each finished job, by label. */
  jobMs: Map<string, number>;
  /** The suites and setups that passed. One that fails may stop early, and says nothing of the usual time. */
  timed?: { command: TimedCommand; ms: number }[];
}

/** What a step of a run works with: what the gates need, and the run itself. */
export interface StepContext extends GateContext {
  engine: EngineAccess;
  /** The state as the workflow held it when it asked for the step. */
  state: RunState;
  /** The plan that the step works from. In a sprint or a refresh it differs from `frozenPlan`. */
  plan: Plan;
  frozenPlan: Plan;
  mask: Mask;
  /** The folder of the project's outbox. */
  outbox: string;
  progress: Progress;
  /** This aborts with `Interrupted` when a person stops the run. It ends a wait that no job's end would cut short. */
  stopped: AbortSignal;
}
