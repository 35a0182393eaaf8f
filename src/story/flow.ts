// In a story the writers take their turns, and their work is committed as the candidate. The gates test it while the
// inspector reads it. The verifier then judges it, and it is delivered, given small fixes or sent back.
import { isWriter, stageNamed } from '../project/pipelines/schema.js';
import { followRefresh, planOfRefresh } from '../refresh/flow.js';
import { takeInspection } from '../run/findings/ledger.js';
import { withRequests } from '../run/state/requests.js';
import type { StepOf } from '../run/state/steps.js';
import { readingBy, type Flow } from '../run/transitions/flow.js';
import { missInspection } from '../run/transitions/miss-inspection.js';
import { afterWriter, goOnFrom, queueJudgement } from '../run/transitions/schedule.js';
import { afterJoin, keepForJoin, passOnMessages, startBeside } from './beside.js';
import { followRuling, openDisputes } from './disputes.js';
import { endRound, followChanges } from './due-stages.js';
import { afterConfinement } from './handovers.js';
import { isInspected, keepInspection, noteInspection } from './inspection.js';
import { afterManualEdits, rejudge, resumeStory, weighLateMessage } from './interventions.js';
import { giveUpPass, undoGivenUpPass } from './passes.js';
import { skipVerdict } from './red-gates.js';
import { revisit } from './revisit.js';
import { awaitChecks, checkStages, takeChecks } from './stage-checks.js';
import { afterSurvivorsTurn, endSurvivorsTurn, giveUpSurvivorsTurn, showSurvivors } from './survivors.js';
import { followVerdict } from './verdicts.js';

export const storyFlow: Flow = {
  begin: (state, plan) => goOnFrom(state, plan, 0),

  // An agent's turn has ended.
  accept(state, step, { covers, notes = {}, inspection, verdict, ruling }, event, plan) {
    const { stage } = step;
    const check = readingBy(state, stage, event);
    if (covers) state.covers = covers;
    if (inspection) takeInspection(state.ledger, inspection, check);
    if (inspection) noteInspection(state);
    if (verdict) return followVerdict(state, verdict, check, plan);
    if (ruling) return followRuling(state, ruling, check, plan);
    const writer = stageNamed(plan.pipeline, stage);
    if (!isWriter(writer)) return;
    followChanges(state, writer, event.changes, plan);
    keepInspection(state, event, plan);
    awaitChecks(state, step, event, plan);
    if (step.beside) return keepForJoin(state, step, notes, event);
    const turn = { stage, strayed: event.strayed, notes };
    if (afterSurvivorsTurn(state, turn, plan)) return;
    if (!openDisputes(state, turn, plan)) afterWriter(state, turn, plan);
  },

  // One of the engine's own steps has ended.
  follow(state, step, event, plan) {
    if (event.type === 'candidate-made') endRound(state);
    if (followRefresh(state, event, plan)) return;
    if (event.type === 'joined') afterJoin(state, step as StepOf<'join'>, event, plan);
    if (event.type === 'confined') afterConfinement(state, step as StepOf<'confine'>, event.strays, plan);
    if (event.type === 'stage-checked') takeChecks(state, step as StepOf<'check-stage'>, event.failures, plan);
    if (event.type !== 'candidate-made') return;
    const needsNoInspection = endSurvivorsTurn(state) || isInspected(state);
    if (needsNoInspection) noteInspection(state);
    queueJudgement(state, plan, { isInspected: needsNoInspection });
  },

  // A stage cannot finish.
  doWithout: (state, step, why, plan) =>
    missInspection(state, step, why, plan) ||
    giveUpPass(state, step, why, plan) ||
    giveUpSurvivorsTurn(state, step, plan),

  // The next step is about to start.
  reconsider(state, plan) {
    undoGivenUpPass(state, plan);
    skipVerdict(state, plan);
    showSurvivors(state, plan);
    weighLateMessage(state, plan);
    checkStages(state, plan);
    passOnMessages(state);
    startBeside(state, plan);
  },

  // A person steps in.
  resume: resumeStory,
  revisit,
  prepared: afterManualEdits,
  rejudge,
  planNow: (state, plan) => withRequests(state, planOfRefresh(state, plan)),
};
