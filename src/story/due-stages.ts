// Says which writing stages a retry runs. A stage that is left out keeps its work and its outputs. The gates still try
// its tests and the verifier still reads its documents, so whatever has gone stale comes back to it.
import { PROSE, pathMatcher } from '../platform/files/patterns.js';
import type { Change } from '../platform/git/change.js';
import { isWriter, type Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { ownersOf, pathWordsIn } from '../project/stories/blame.js';
import { rulesOf, scopeOf } from '../project/stories/scope.js';
import type { Point } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import { activeWriters, positionOf } from '../run/transitions/schedule.js';

/** The stages that may fix these points. It is all of them if there is no telling whose a point is. */
export function stagesFor(points: Point[], state: RunState, plan: Plan): string[] {
  const [scope, writers] = [scopeOf(plan, state.widenings), activeWriters(state, plan)];
  const owners = points.map(({ location }) => ownersOf(pathWordsIn(location), scope, writers));
  // A lone point belongs to the stage that the verdict names.
  const isUnplaced = points.length > 1 && owners.some((stages) => stages.length === 0);
  return (isUnplaced ? writers : owners.flat()).map(({ name }) => name);
}

/** Limits the coming attempt to these stages, and to any that the scope has only now given work. */
export function makeDue(state: RunState, stages: string[], plan: Plan, { isTidying = false } = {}): void {
  const isNew = (name: string): boolean => !state.turns.some(({ stage, accepted }) => stage === name && accepted);
  const due = activeWriters(state, plan).flatMap(({ name }) => (stages.includes(name) || isNew(name) ? name : []));
  state.due = { stages: due, heard: state.weighed, isTidying };
}

/** When a stage is sent back, those after it that have had their turn need no other. */
export function keepOnlyStagesFrom(state: RunState, plan: Plan, position: number): void {
  const { stages = plan.pipeline.stages.map(({ name }) => name), heard = state.messages.length } = state.due ?? {};
  state.due = { stages: stages.filter((name) => positionOf(plan, name) >= position), heard, isTidying: true };
}

/** Whether only people read this file. */
export function isDocument(path: string, plan: Plan): boolean {
  const area = rulesOf(scopeOf(plan)).areaOf(path);
  return area === 'documents' || (area === 'source' && pathMatcher(PROSE)(path));
}

/**
 * Adds the stages that a writer's turn has given something to do. Tests and documents follow the code, and code follows
 * whatever a stage before it writes. A person's message may be for any stage.
 */
export function followChanges(state: RunState, stage: Stage, changes: Change[], plan: Plan): void {
  const { due } = state;
  if (due && state.messages.length > due.heard) return void delete state.due;
  if (!due || due.isTidying || changes.length === 0) return;
  const writesCode = ({ writes }: Stage): boolean => writes.includes('source');
  const isCodeChanged = writesCode(stage) && !changes.every(({ path }) => isDocument(path, plan));
  const later = plan.pipeline.stages.slice(positionOf(plan, stage.name) + 1).filter(isWriter);
  const followers = later.filter((one) => isCodeChanged || writesCode(one)).map(({ name }) => name);
  due.stages = [...new Set([...due.stages, ...followers])];
}

/**
 * Ends a round of the writers' turns, because their work is committed or set aside, or a person has stepped in. In the
 * next round every stage is due, and may be sent back anew.
 */
export function endRound(state: RunState): void {
  delete state.due;
  if (state.stageChecks) state.stageChecks = { waiting: [], sentBack: [], failures: state.stageChecks.failures };
}
