// Says which stages have to fix a red gate.
import type { GateResult } from '../gates/proof.js';
import type { Plan } from '../project/plan/plan.js';
import { ownersOf } from '../project/stories/blame.js';
import { scopeOf } from '../project/stories/scope.js';
import type { RunState } from '../run/state/state.js';
import { activeWriters } from '../run/transitions/schedule.js';
import { declaredOwnersOf } from './route.js';

/** The stages that have to fix a red gate. There are none if it takes a reader to tell. */
export function clearOwnersOf(result: GateResult, state: RunState, plan: Plan): string[] {
  const declared = declaredOwnersOf(result, plan.pipeline);
  const byFiles = (): string[] =>
    ownersOf(result.files ?? [], scopeOf(plan, state.widenings), activeWriters(state, plan)).map(({ name }) => name);
  switch (result.gate) {
    // The story may be done already, or need a wider scope or a waiver. A test that fails or is lost may show a fault of
    // the source, or be wrong itself.
    case 'change':
    case 'scope':
    case 'suite':
    case 'census':
    case 'expectations':
      return [];
    case 'commit':
      return byFiles();
    case 'checks': {
      const named = byFiles();
      const authors = named.length > 0 ? named : (state.stageChecks?.failures ?? []).map(({ since }) => since);
      return state.proof?.checks?.some(({ after }) => !after.passed) ? [...declared, ...authors] : authors;
    }
    default:
      return result.blames ? [] : declared;
  }
}

/** The same, or else the stage that the pipeline names. */
export function ownersOfGate(result: GateResult, state: RunState, plan: Plan): string[] {
  const clear = clearOwnersOf(result, state, plan);
  return clear.length > 0 ? clear : declaredOwnersOf(result, plan.pipeline);
}
