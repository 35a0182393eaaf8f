// Applies a person's edits, messages and resumes to a story that is under way.
import { isJudge } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { resumeRefresh } from '../refresh/flow.js';
import { giveUpBeside, queuedSteps } from '../run/state/beside.js';
import type { RunState } from '../run/state/state.js';
import type { Step } from '../run/state/steps.js';
import type { Resume } from '../run/transitions/flow.js';
import { doFirst, goOnFrom, judgeAgain, positionOf } from '../run/transitions/schedule.js';
import { endRound } from './due-stages.js';
import { openedEdits, restoreEdits } from './referrals.js';

/** Has the work judged again, because a verdict on other files or under another plan no longer holds. */
export function rejudge(state: RunState, plan: Plan): void {
  state.pass = null;
  delete state.due;
  delete state.stageChecks?.tree;
  // Going back to what had passed the gates would drop the person's edits.
  delete state.survivorsTurn;
  const wasMakingCandidate = state.queue.flat().some(({ kind }) => kind === 'candidate');
  if (state.candidate || state.guidance?.rejudge || wasMakingCandidate) judgeAgain(state, plan);
}

/**
 * Continues at `stage`. The edits of an unfinished turn are checked against its scope first, or they would pass as the
 * next stage's starting point.
 */
function reenter(state: RunState, plan: Plan, stage: string | undefined): void {
  const unfinished = state.tree !== state.stageStart && state.stage !== null && positionOf(plan, state.stage) >= 0;
  const position = stage ? positionOf(plan, stage) : 0;
  state.pass = null;
  endRound(state);
  delete state.inspected;
  delete state.survivorsTurn;
  if (state.guidance) state.guidance.rejudge = false;
  if (!unfinished || state.candidate) return goOnFrom(state, plan, position);
  state.queue = [];
  doFirst(state, { kind: 'confine', stage: state.stage ?? '', notes: {}, then: position });
}

/** A message that came after the verdict would otherwise reach nobody. */
export function weighLateMessage(state: RunState, { pipeline }: Plan): void {
  const judge = pipeline.stages.find(isJudge);
  if (!judge || state.queue[0]?.[0]?.kind !== 'deliver' || state.weighed === state.messages.length) return;
  state.queue = [];
  const situation = 'The person sent a message after the last verdict. Weigh it, and judge the work again.';
  doFirst(state, { kind: 'turn', stage: judge.name, situation });
}

export function afterManualEdits(state: RunState, plan: Plan, edited: string[]): void {
  const opened = state.guidance?.rejudge ? openedEdits(state, plan, state.attempt - 1) : [];
  if (opened.length > 0) restoreEdits(state, plan, opened);
  resumeRefresh(state, plan, edited);
}

export function resumeStory(state: RunState, { stage, rework, replanned }: Resume, plan: Plan): void {
  if (state.refresh && (stage || rework)) state.refresh.edited = true;
  const orphaned = (step: Step): boolean => 'stage' in step && positionOf(plan, step.stage) < 0;
  const besideStage = plan.pipeline.stages.find(({ name }) => name === state.beside?.stage);
  const isReentered = stage || rework || queuedSteps(state).some(orphaned) || (state.beside && !besideStage);
  if (!isReentered) return replanned ? rejudge(state, plan) : undefined;
  // Of two stages that work side by side, the second does not build on the first, and need not run again with it.
  if (rework || !stage || stage !== besideStage?.beside) giveUpBeside(state);
  reenter(state, plan, stage);
}
