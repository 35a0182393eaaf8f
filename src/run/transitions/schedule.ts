import {
  stageNamed,
  isAdjudicator,
  isJudge,
  isResolver,
  isWriter,
  type Stage,
} from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import { hasWorkToDo, scopeOf } from '../../project/stories/scope.js';
import { giveUpBeside, isGivenUp } from '../state/beside.js';
import type { EscalationCode, Hold } from '../state/hold.js';
import type { WriterTurn } from '../state/records.js';
import type { RunState } from '../state/state.js';
import type { Step, Work } from '../state/steps.js';

// The helpers in this folder change the copy of the state that `next` has made.

export const stepFor = (state: RunState, work: Work): Step => ({ ...work, id: ++state.counter });

/** Puts work before everything else that is queued. */
export function doFirst(state: RunState, ...works: Work[]): void {
  for (const step of works.map((work) => stepFor(state, work)).reverse()) queueFirst(state, step);
}

/** Puts a step before everything else that is queued for its worktree. */
export function queueFirst(state: RunState, step: Step): void {
  if (state.beside && step.kind === 'turn' && step.beside) state.beside.next = step;
  else state.queue.unshift([step]);
}

/** The writing stages that the story's scope leaves something to write. */
export function activeWriters(state: RunState, plan: Plan): Stage[] {
  const scope = scopeOf(plan, state.widenings);
  return plan.pipeline.stages.filter((stage) => isWriter(stage) && !isResolver(stage) && hasWorkToDo(scope, stage));
}

export const positionOf = (plan: Plan, stage: string): number =>
  plan.pipeline.stages.findIndex(({ name }) => name === stage);

/** The first writing stage from `position` that is to have a turn. */
export function nextWriter(state: RunState, plan: Plan, position: number): Stage | undefined {
  const takesPart = ({ name }: Stage): boolean =>
    positionOf(plan, name) >= position && [state.pass, state.due].every((only) => only?.stages.includes(name) ?? true);
  return activeWriters(state, plan).find(takesPart);
}

/**
 * Goes on at the first writing stage from `position`, or, when none is left, makes the candidate and has it judged.
 * Whatever else was queued is dropped.
 */
export function goOnFrom(state: RunState, plan: Plan, position: number): void {
  const stage = nextWriter(state, plan, position);
  state.stageStart = state.tree;
  state.candidate = state.proof = state.dispute = null;
  const work: Work = stage ? { kind: 'turn', stage: stage.name } : { kind: 'candidate' };
  state.queue = [[stepFor(state, joinBefore(state, plan, position, stage) ?? work)]];
}

/** A stage that began beside another is joined at its own place in the pipeline, so nothing gets past its edits. */
function joinBefore(state: RunState, plan: Plan, position: number, next: Stage | undefined): Work | undefined {
  if (!state.beside) return undefined;
  const { stage } = state.beside;
  const own = positionOf(plan, stage);
  if (position > own) giveUpBeside(state);
  if (!isGivenUp(state) && next && positionOf(plan, next.name) < own) return undefined;
  state.stage = stage;
  return { kind: 'join', stage, ...(isGivenUp(state) && { then: Math.min(position, plan.pipeline.stages.length) }) };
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
  // Both of two stages may stop for a person, who has to learn of each.
  const { hold } = state;
  if (state.beside && hold?.status === 'escalated' && hold.message !== message)
    hold.details = [...(hold.details ?? []), message, ...(more.details ?? [])];
  putOnHold(state, { status: 'escalated', code, message, ...more });
}

/** Whether the next step is a verdict that starts afresh. */
export function isVerdictNext({ queue }: RunState, { pipeline }: Plan): boolean {
  const [next] = queue[0] ?? [];
  return next?.kind === 'turn' && !next.situation && isJudge(stageNamed(pipeline, next.stage));
}
