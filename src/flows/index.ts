// The kinds of run, listed once. A flow holds the rules that are particular to its kind.
import { buildFlow } from '../build/flow.js';
import type { Plan } from '../project/plan/plan.js';
import type { RunEvent } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import type { Flow } from '../run/transitions/flow.js';
import { transition } from '../run/transitions/next.js';
import { storyFlow } from '../story/flow.js';
import { taskFlow } from './task.js';

const FLOWS: Record<RunState['kind'], Flow> = { story: storyFlow, build: buildFlow, task: taskFlow };

export const flowOf = ({ kind }: RunState): Flow => FLOWS[kind];

/** The state that follows an event. */
export const next = (state: RunState, event: RunEvent, plan: Plan): RunState =>
  transition(state, event, plan, flowOf(state));

/** The plan as the run's steps are to work from it now. */
export const planNow = (state: RunState, plan: Plan): Plan => flowOf(state).planNow?.(state, plan) ?? plan;
