import { takeInspection } from '../findings/ledger.js';
import { isJudge, isWriter, owes, stageNamed } from '../pipeline.js';
import type { Plan } from '../plan.js';
import { followRefresh, planOfRefresh, resumeRefresh } from '../refresh/flow.js';
import { checkBy, type Flow } from './flow.js';
import { followRuling, hearDisputes } from './hearings.js';
import { mayTakeBack, takeBackPass } from './passes.js';
import { bringBack, openedEdits } from './referrals.js';
import { activeWriters, afterWriter, doFirst, goOnFrom, judgeAgain, positionOf, queueJudgement } from './schedule.js';
import type { RunState, Step, StepOf, StrayRecord } from './state.js';
import { followVerdict } from './verdicts.js';

const MAX_HANDOVERS = 2;

export const storyFlow: Flow = {
  begin: (state, plan) => goOnFrom(state, plan, 0),

  // A message that came after the verdict would otherwise reach nobody.
  reconsider(state, { pipeline }) {
    const judge = pipeline.stages.find(isJudge);
    if (!judge || state.queue[0]?.[0]?.kind !== 'deliver' || state.weighed === state.messages.length) return;
    state.queue = [];
    const situation = 'The person sent a message after the last verdict. Weigh it, and judge the work again.';
    doFirst(state, { kind: 'turn', stage: judge.name, situation });
  },

  accept(state, { stage }, outputs, event, plan) {
    const check = checkBy(state, stage, event);
    state.covers = outputs.covers ?? state.covers;
    if (outputs.inspection) takeInspection(state.ledger, outputs.inspection, check);
    if (outputs.verdict) return followVerdict(state, outputs.verdict, check, plan);
    if (outputs.ruling) return followRuling(state, outputs.ruling, check, plan);
    if (!isWriter(stageNamed(plan.pipeline, stage))) return;
    const turn = { stage, strayed: event.strayed, notes: outputs.notes ?? {} };
    if (!hearDisputes(state, turn, plan)) afterWriter(state, turn, plan);
  },

  planNow: (state, plan) => planOfRefresh(state, plan),

  follow(state, step, event, plan) {
    if (followRefresh(state, event, plan)) return;
    if (event.type === 'confined') afterConfinement(state, step as StepOf<'confine'>, event.strays, plan);
    if (event.type === 'candidate-made') queueJudgement(state, plan);
  },

  rejudge,

  prepared(state, plan, edited) {
    const opened = state.guidance?.rejudge ? openedEdits(state, plan, state.attempt - 1) : [];
    if (opened.length > 0) bringBack(state, plan, opened);
    resumeRefresh(state, plan, edited);
  },

  resume(state, { stage, rework, replanned }, plan) {
    if (state.refresh && (stage || rework)) state.refresh.edited = true;
    const orphaned = (step: Step): boolean => 'stage' in step && positionOf(plan, step.stage) < 0;
    if (stage || rework || state.queue.flat().some(orphaned)) reenter(state, plan, stage);
    else if (replanned) rejudge(state, plan);
  },

  doWithout(state, { id, stage }, why, plan) {
    if (owes(stageNamed(plan.pipeline, stage), 'findings') && !why.blocked) {
      state.missed.push({ step: id, stage, tree: state.tree, why: why.text });
      return true;
    }
    // Gates that still run on the pass would put their result in place of the proof that had passed.
    if (!mayTakeBack(state) || state.steps.length > 0) return false;
    takeBackPass(state, plan, `The ${stage} did not finish the pass: ${why.text}`);
    return true;
  },
};

/** A verdict on other files or under another plan no longer holds. */
function rejudge(state: RunState, plan: Plan): void {
  state.pass = null;
  const wasMakingCandidate = state.queue.flat().some(({ kind }) => kind === 'candidate');
  if (state.candidate || state.guidance?.rejudge || wasMakingCandidate) judgeAgain(state, plan);
}

/** Edits that the work needs go to the stage that owns their files, which may mean going back to it. */
function afterConfinement(
  state: RunState,
  { stage, then }: StepOf<'confine'>,
  strays: StrayRecord[],
  plan: Plan,
): void {
  if (then !== undefined) return goOnFrom(state, plan, then);
  const position = positionOf(plan, stage);
  const owner = activeWriters(state, plan).find(({ name }) =>
    strays.some((stray) => stray.outcome === 'handed-over' && stray.owner === name),
  );
  const goesBack = owner && positionOf(plan, owner.name) < position && state.used.handovers < MAX_HANDOVERS;
  if (goesBack) state.used.handovers++;
  if (owner) state.pass?.stages.push(owner.name);
  goOnFrom(state, plan, goesBack ? positionOf(plan, owner.name) : position + 1);
}

/** What an unfinished turn left behind is confined first, so that it cannot pass as the next stage's starting point. */
function reenter(state: RunState, plan: Plan, stage: string | undefined): void {
  const unfinished = state.tree !== state.stageStart && state.stage !== null && positionOf(plan, state.stage) >= 0;
  const position = stage ? positionOf(plan, stage) : 0;
  state.pass = null;
  if (state.guidance) state.guidance.rejudge = false;
  if (!unfinished || state.candidate) return goOnFrom(state, plan, position);
  state.queue = [];
  doFirst(state, { kind: 'confine', stage: state.stage ?? '', notes: {}, then: position });
}
