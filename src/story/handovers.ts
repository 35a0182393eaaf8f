import type { Plan } from '../project/plan/plan.js';
import { giveUpBeside } from '../run/state/beside.js';
import type { StrayRecord } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import { activeWriters, goOnFrom, positionOf } from '../run/transitions/schedule.js';

const MAX_HANDOVERS = 2;

/** Edits that the work needs go to the stage that owns their files, which may mean going back to it. */
export function afterConfinement(
  state: RunState,
  { stage, then }: StepOf<'confine'>,
  strays: StrayRecord[],
  plan: Plan,
): void {
  if (then !== undefined) return goOnFrom(state, plan, then);
  const position = positionOf(plan, stage);
  const owners = strays.flatMap(({ outcome, owner }) => (outcome === 'handed-over' && owner) || []);
  const owner = activeWriters(state, plan).find(({ name }) => owners.includes(name));
  const goesBack = owner && positionOf(plan, owner.name) < position && state.used.handovers < MAX_HANDOVERS;
  if (goesBack) state.used.handovers++;
  if (owner) state.pass?.stages.push(owner.name);
  if (owner) delete state.due;
  // The stage beside this one has seen neither the edit nor the code that will come of it, so it has another turn.
  if (goesBack || owners.some((name) => name === state.beside?.stage)) giveUpBeside(state);
  goOnFrom(state, plan, goesBack ? positionOf(plan, owner.name) : position + 1);
}
