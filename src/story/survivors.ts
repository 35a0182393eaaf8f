// Mutants that no test noticed go to the tester once, before the verdict. That turn spends no retry.
import { redGates } from '../gates/proof.js';
import { hasOutput, isJudge } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import type { WriterTurn } from '../run/state/records.js';
import type { RunState, SurvivorsTurn } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import {
  activeWriters,
  doFirst,
  goOnFrom,
  judgeAgain,
  positionOf,
  isVerdictNext,
} from '../run/transitions/schedule.js';
import { endRound } from './due-stages.js';

/** Puts the tester's turn in the place of the verdict that is about to start, if mutants have survived. */
export function showSurvivors(state: RunState, plan: Plan): void {
  const { tree, candidate, proof, covers, base } = state;
  const tester = activeWriters(state, plan).find((stage) => hasOutput(stage, 'tests'));
  // A pass or a refresh is about work that has been judged, and must stay small.
  if (!isVerdictNext(state, plan) || !tester || state.hadSurvivorsTurn || state.pass || state.refresh) return;
  if (!proof?.mutants?.survived.length || redGates(proof).length > 0) return;
  state.hadSurvivorsTurn = true;
  const proven = { tree, candidate, proof, covers, plan: state.plan, base };
  state.survivorsTurn = { stage: tester.name, turns: state.turns.length, proven };
  goOnFrom(state, plan, positionOf(plan, tester.name));
}

/** Whether nobody else has had a turn since, and neither the plan nor the base has changed. */
function isUndisturbed(state: RunState, { stage, turns, proven }: SurvivorsTurn): boolean {
  const isAlone = state.turns.slice(turns).every((turn) => turn.stage === stage);
  return isAlone && proven.plan === state.plan && proven.base === state.base;
}

function judgeWhatWasProven(state: RunState, { proven }: SurvivorsTurn, { pipeline }: Plan): void {
  Object.assign(state, proven, { stageStart: proven.tree, queue: [] });
  endRound(state);
  delete state.survivorsTurn;
  doFirst(state, ...pipeline.stages.filter(isJudge).map(({ name }) => ({ kind: 'turn' as const, stage: name })));
}

/** Says whether this was the turn on the survivors. The stages after the tester then have nothing to add. */
export function afterSurvivorsTurn(state: RunState, { stage, strayed, notes }: WriterTurn, plan: Plan): boolean {
  const turn = state.survivorsTurn;
  if (turn?.stage !== stage || !isUndisturbed(state, turn)) return false;
  const cited = ({ covers }: Pick<RunState, 'covers'>): string =>
    JSON.stringify(covers.map(({ note, ...cover }) => cover));
  if (strayed) doFirst(state, { kind: 'confine', stage, notes, then: plan.pipeline.stages.length });
  else if (state.tree !== turn.proven.tree || cited(state) !== cited(turn.proven)) judgeAgain(state, plan);
  else judgeWhatWasProven(state, { ...turn, proven: { ...turn.proven, covers: state.covers } }, plan);
  return true;
}

/** Ends that turn once its work is committed. Says whether only it has changed what the inspector has read. */
export function endSurvivorsTurn(state: RunState): boolean {
  const turn = state.survivorsTurn;
  delete state.survivorsTurn;
  return !!turn && isUndisturbed(state, turn) && !state.missed.some(({ tree }) => tree === turn.proven.tree);
}

/** The work had passed the gates, so a tester that cannot finish this turn stops nothing. */
export function giveUpSurvivorsTurn(state: RunState, { stage }: StepOf<'turn'>, plan: Plan): boolean {
  const turn = state.survivorsTurn;
  if (turn?.stage !== stage || !isUndisturbed(state, turn) || !turn.proven.tree) return false;
  for (const one of state.turns.slice(turn.turns)) one.accepted = false;
  judgeWhatWasProven(state, turn, plan);
  doFirst(state, { kind: 'put-back', onto: turn.proven.tree, edits: [] });
  return true;
}
