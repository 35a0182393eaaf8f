// A stage that is `beside` the one before it takes its turns early, in the second worktree. Its result waits until the
// story reaches its own place in the pipeline. Its edits are then joined, and go on as if it had just made them.
import type { Notes } from '../agents/outputs/schemas.js';
import { listPaths } from '../platform/text.js';
import type { Plan } from '../project/plan/plan.js';
import type { Joined, TurnEnded } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import { afterWriter, doFirst, goOnFrom, nextWriter, positionOf } from '../run/transitions/schedule.js';
import { continuation } from '../run/transitions/turns.js';
import { openDisputes } from './disputes.js';

/** When a writer's turn is about to start, so does that of the stage beside it, if that stage is the next one due. */
export function startBeside(state: RunState, plan: Plan): void {
  const [first] = state.queue[0] ?? [];
  const start = state.stageStart;
  if (first?.kind !== 'turn' || !start || state.beside || state.survivorsTurn) return;
  const stage = nextWriter(state, plan, positionOf(plan, first.stage) + 1);
  if (stage?.beside !== first.stage) return;
  state.beside = { stage: stage.name, start, tree: start };
  doFirst(state, { kind: 'turn', stage: stage.name, beside: true });
}

export function keepForJoin({ beside }: RunState, step: StepOf<'turn'>, notes: Notes, event: TurnEnded): void {
  const again = continuation(
    step,
    event,
    'The person sent a message after this stage had finished. Act on it, and write your outputs again.',
  );
  if (beside) beside.ended = { notes, heard: event.heard, again };
}

/** A message that comes before the stage's place in the pipeline is meant for it too, even if it has finished. */
export function passOnMessages(state: RunState): void {
  const { beside, messages } = state;
  if (!beside?.ended || beside.ended.heard === messages.length) return;
  doFirst(state, beside.ended.again);
  delete beside.ended;
}

export function afterJoin(
  state: RunState,
  { stage, then }: StepOf<'join'>,
  { strayed, strays }: Joined,
  plan: Plan,
): void {
  const notes = state.beside?.ended?.notes ?? {};
  delete state.beside;
  if (then !== undefined)
    return strayed ? doFirst(state, { kind: 'confine', stage, notes, then }) : goOnFrom(state, plan, then);

  const again = strays.flatMap(({ owner, paths }) => (owner === stage ? paths : []));
  if (again.length > 0) {
    const situation = `Its edits to ${listPaths(again)} could not be joined with changes that were made there meanwhile. Make them again in the files as they are now.`;
    return doFirst(state, { kind: 'turn', stage, situation });
  }
  const turn = { stage, strayed, notes };
  if (!openDisputes(state, turn, plan)) afterWriter(state, turn, plan);
}
