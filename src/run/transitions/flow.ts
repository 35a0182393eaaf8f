import type { ValidOutputs } from '../../agents/outputs/check.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Reading } from '../findings/ledger.js';
import type { Request, StepEvent, TurnEnded } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { Step, StepOf } from '../state/steps.js';

export type Resume = Extract<Request, { type: 'resume' }> & { replanned: boolean };

export type Revisit = Extract<Request, { type: 'reopen' | 'refresh' | 'abort-refresh' }> & { at: number };

/** The rules of one kind of run. Pauses, caps, reruns and controls are the same for every kind. */
export interface Flow {
  /** Queues the first work after the worktree is ready. */
  begin(state: RunState, plan: Plan): void;
  /** Is called when nothing is running, queued or in the way. It queues what is next, or sets a hold. */
  goOn?(state: RunState, plan: Plan): void;
  /** The steps at the head of the queue are about to start, and may still be replaced. */
  reconsider?(state: RunState, plan: Plan): void;
  /** The plan as the steps are to work from it now. */
  planNow?(state: RunState, plan: Plan): Plan;
  accept(state: RunState, step: StepOf<'turn'>, outputs: ValidOutputs, event: TurnEnded, plan: Plan): void;
  /** Is called when a step other than a turn has ended, after the rules that hold for every run. */
  follow?(state: RunState, step: Step, event: StepEvent, plan: Plan): void;
  /** A stage is blocked or out of reruns. Says whether the run goes on all the same; if not, it escalates. */
  doWithout(state: RunState, step: StepOf<'turn'>, why: Shortfall, plan: Plan): boolean;
  /** Is called when a person has changed the files, so that the last verdict no longer holds. */
  rejudge?(state: RunState, plan: Plan): void;
  /** The worktree is ready, and what a person changed is known. */
  prepared?(state: RunState, plan: Plan, edited: string[]): void;
  /** A person wants more of a run that has been delivered. Says whether the request applied. */
  revisit?(state: RunState, request: Revisit, plan: Plan): boolean;
  resume?(state: RunState, request: Resume, plan: Plan): void;
  approve?(state: RunState, request: Extract<Request, { type: 'approve' }>, plan: Plan): void;
}

export const readingBy = ({ attempt, tree }: RunState, stage: string, event?: TurnEnded): Reading => ({
  stage,
  attempt,
  tree,
  touched: event?.touched ?? [],
  precedents: event?.precedents ?? [],
});

export interface Shortfall {
  blocked: boolean;
  text: string;
}
