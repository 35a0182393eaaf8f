import { isAdjudicator, isJudge, isResolver, isWriter, type Stage } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import { hasWorkToDo, scopeOf } from '../../project/stories/scope.js';
import type { EscalationCode, Hold } from '../state/hold.js';
import type { WriterTurn } from '../state/records.js';
import type { RunState } from '../state/state.js';
import type { Step, Work } from '../state/steps.js';

// The helpers in this folder change the copy of the state that `next` has made.

export const stepFor = (state: RunState, work: Work): Step => ({ ...work, id: ++state.counter });

/** Puts work before everything else that is queued. */
export function doFirst(state: RunState, ...works: Work[]): void {
  state.queue.unshift(...works.map((work) => [stepFor(state, work)]));
}

/** The writing stages that the story's scope leaves something to write. */
export function activeWriters(state: RunState, plan: Plan): Stage[] {
  const scope = scopeOf(plan, state.widenings);
  return plan.pipeline.stages.filter((stage) => isWriter(stage) && !isResolver(stage) && hasWorkToDo(scope, stage));
}

export const positionOf = (plan: Plan, stage: string): number =>
  plan.pipeline.stages.findIndex(({ name }) => name === stage);

/**
 * Goes on at the first writing stage from `position`, or, when none is left, makes the candidate and has it judged.
 * Whatever else was queued is dropped.
 */
export function goOnFrom(state: RunState, plan: Plan, position: number): void {
  const takesPart = ({ name }: Stage): boolean =>
    positionOf(plan, name) >= position && (state.pass?.stages.includes(name) ?? true);
  const stage = activeWriters(state, plan).find(takesPart);
  state.stageStart = state.tree;
  state.candidate = state.proof = state.dispute = null;
  state.queue = [[stepFor(state, stage ? { kind: 'turn', stage: stage.name } : { kind: 'candidate' })]];
}

export function afterWriter(state: RunState, { stage, strayed, notes }: WriterTurn, plan: Plan): void {
  if (strayed) doFirst(state, { kind: 'confine', stage, notes });
  else goOnFrom(state, plan, positionOf(plan, stage) + 1);
}

export const judgeAgain = (state: RunState, plan: Plan): void => goOnFrom(state, plan, Infinity);

/** Readers of the candidate take their turns, one after another, while the gates run. The judge waits for all. */
export function queueJudgement(state: RunState, plan: Plan, { isInspected = false } = {}): void {
  const turns = (wanted: (stage: Stage) => boolean): Step[] =>
    plan.pipeline.stages.filter(wanted).map(({ name }) => stepFor(state, { kind: 'turn', stage: name }));
  const gates = stepFor(state, { kind: 'gates' });
  const [first, ...others] = turns(
    (stage) => !isInspected && !isWriter(stage) && !isJudge(stage) && !isAdjudicator(stage),
  );
  state.stageStart = state.tree;
  state.queue = [first ? [gates, first] : [gates], ...[...others, ...turns(isJudge)].map((step) => [step])];
}

const RANK = { queued: 0, paused: 1, waiting: 2, escalated: 3, cancelled: 4 };

/** Of two holds the more serious one stands, and a person's own pause outranks one that would end by itself. */
export function putOnHold(state: RunState, hold: Hold): void {
  const rank = ({ status, code }: Hold): number => RANK[status] + (code === 'paused' ? 0.5 : 0);
  if (!state.hold || rank(hold) > rank(state.hold)) state.hold = hold;
  if (hold.urgent) state.hold.urgent = true;
}

export function escalate(
  state: RunState,
  code: EscalationCode,
  message: string,
  more: Pick<Hold, 'details' | 'cure'> = {},
): void {
  putOnHold(state, { status: 'escalated', code, message, ...more });
}
