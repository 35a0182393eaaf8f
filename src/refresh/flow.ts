// A refresh moves a completed story onto a new base. Its steps are the move, the baseline, the resolver if there are
// conflicts, the commit and the gates.
import { withExpectationsJudged } from '../gates/expectations/ties.js';
import { redGates } from '../gates/proof.js';
import type { Conflict } from '../platform/git/store/transplant.js';
import { copyOf } from '../platform/json.js';
import { listPaths } from '../platform/text.js';
import { isJudge, isResolver } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { rulesOf, scopeOf } from '../project/stories/scope.js';
import { abandon } from '../run/findings/ledger.js';
import type { Moved, Request, StepEvent } from '../run/state/events.js';
import { isAboutToMove } from '../run/state/refresh.js';
import { countCriteria } from '../run/state/requests.js';
import { RESTORED_ON_ABORT, nothingUsed, type Refresh, type RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import type { Work } from '../run/state/steps.js';
import { doFirst, escalate, judgeAgain, queueJudgement, stepFor } from '../run/transitions/schedule.js';

export function beginRefresh(state: RunState, request: Extract<Request, { type: 'refresh' }>): void {
  const before = copyOf(Object.fromEntries(RESTORED_ON_ABORT.map((key) => [key, state[key]]))) as Refresh['before'];
  state.refresh = { before, turns: state.turns.length, move: null };
  Object.assign(state, { completed: false, plan: request.plan, baseRef: request.baseRef, used: nothingUsed() });
  doFirst(state, { kind: 'move' });
}

export function abortRefresh(state: RunState): boolean {
  if (!state.refresh || !holdOf(state)) return false;
  state.hold = null;
  queueMoveBack(state, 'aborted');
  return true;
}

function queueMoveBack(state: RunState, back: 'aborted' | 'emptied'): void {
  abandon(state.ledger);
  state.queue = [];
  doFirst(state, { kind: 'move', back });
}

/** The plan as the steps of a refresh see it: a file that the base has renamed is still the story's to change. */
export function planOfRefresh({ refresh }: RunState, plan: Plan): Plan {
  const { scope } = plan.story;
  if (!refresh?.move || !scope?.modify?.length) return plan;
  const { restrictionOf } = rulesOf(scopeOf(plan));
  const opened = refresh.move.conflicts.flatMap(({ path }) => (restrictionOf(path) === 'outside' ? path : []));
  return { ...plan, story: { ...plan.story, scope: { ...scope, modify: [...scope.modify, ...opened] } } };
}

/** The conflicts that an agent may resolve. The others lie in paths that only a person may change. */
export function openConflicts(state: RunState, plan: Plan): Conflict[] {
  const { restrictionOf } = rulesOf(scopeOf(planOfRefresh(state, plan), state.widenings));
  return (state.refresh?.move?.conflicts ?? []).filter(({ path }) => !restrictionOf(path));
}

/** A person may have fixed the base or committed on the branch, so the move is queued again to pick that up. */
export function resumeRefresh(state: RunState, plan: Plan, edited: string[]): void {
  if (!state.refresh) return;
  if (edited.length > 0) state.refresh.edited = true;
  const isResolved = edited.length > 0 && openConflicts(state, plan).every(({ path }) => edited.includes(path));
  if (isResolved && awaitsResolver(state, plan)) judgeAgain(state, plan);
  if (!isAboutToMove(state)) doFirst(state, { kind: 'move' });
}

const isResolverNamed = ({ pipeline }: Plan, name: string): boolean =>
  pipeline.stages.some((stage) => stage.name === name && isResolver(stage));

export const awaitsResolver = ({ queue }: RunState, plan: Plan): boolean =>
  queue.flat().some((step) => step.kind === 'turn' && isResolverNamed(plan, step.stage));

/** Returns whether the refresh has handled the event. If not, the story's own rules apply. */
export function followRefresh(state: RunState, event: StepEvent, plan: Plan): boolean {
  const { refresh } = state;
  if (!refresh) return false;
  if (event.type === 'moved') afterMove(state, refresh, event, plan);
  else if (event.type === 'moved-back') restoreStateBeforeRefresh(state, refresh);
  else if (event.type === 'not-moved') afterNoMove(state, event.problem);
  else if (event.type === 'candidate-made') afterCandidate(state, refresh, event.markers ?? [], plan);
  else if (event.type === 'gated') afterGates(state, plan);
  else return false;
  return true;
}

function afterNoMove(state: RunState, problem: string | undefined): void {
  if (problem) {
    doFirst(state, { kind: 'move' });
    escalate(state, 'conflict', problem);
  } else if (!state.baselined) doFirst(state, { kind: 'baseline' });
}

function afterMove(state: RunState, refresh: Refresh, event: Moved, plan: Plan): void {
  const { move, parent, dependencies, edited } = event;
  refresh.move = move;
  state.baselined &&= state.base === move.to;
  Object.assign(state, { base: move.to, parent, dependencies, published: move.tip, tree: move.tree });
  for (const path of edited) state.widenings.push({ path, reason: 'Changed by a person.', by: 'person' });
  for (const missed of state.missed) if (missed.tree === event.testedTree) missed.tree = move.tree;
  judgeAgain(state, plan);

  const resolver = plan.pipeline.stages.find(isResolver);
  const open = openConflicts(state, plan).filter(({ path }) => event.unresolved.includes(path));
  if (resolver && open.length > 0) state.queue = [[stepFor(state, { kind: 'turn', stage: resolver.name })]];
  if (!state.baselined) doFirst(state, { kind: 'baseline' });
  const closed = event.unresolved.filter((path) => !resolver || !open.some((conflict) => conflict.path === path));
  if (closed.length > 0) escalate(state, 'conflict', `No agent may change ${listPaths(closed)}, which is in conflict.`);
}

function afterCandidate(state: RunState, refresh: Refresh, markers: string[], plan: Plan): void {
  if (markers.length > 0) {
    judgeAgain(state, plan);
    return escalate(state, 'conflict', 'Conflict markers are left in the work.', { details: markers });
  }
  // The new base already holds the same change, so a retry would have nothing to do.
  if (state.candidate?.gates.some(({ gate, status }) => gate === 'change' && status === 'red')) {
    if (refresh.move) state.emptied = { tip: refresh.move.tip, to: refresh.move.to };
    return queueMoveBack(state, 'emptied');
  }
  if (state.turns.slice(refresh.turns).some(({ stage }) => !isResolverNamed(plan, stage)))
    return queueJudgement(state, plan);
  const wasEdited = refresh.move?.conflicts.length || refresh.edited;
  state.stageStart = state.tree;
  state.queue = [];
  doFirst(state, { kind: 'gates' }, ...(wasEdited ? judgeOf(plan) : []));
}

const judgeOf = ({ pipeline }: Plan): Work[] =>
  pipeline.stages.filter(isJudge).map(({ name }) => ({ kind: 'turn', stage: name }));

/** If no verifier's turn is queued, the last verdict still stands as long as no gate is red. */
function afterGates(state: RunState, plan: Plan): void {
  if (state.queue.length > 0 || state.steps.length > 0 || !state.proof || !state.verdict) return;
  const proof = withExpectationsJudged(state.proof, state.verdict, countCriteria(state, plan));
  if (redGates(proof).length > 0) return doFirst(state, ...judgeOf(plan));
  state.proof = proof;
  doFirst(state, { kind: 'deliver' });
}

function restoreStateBeforeRefresh(state: RunState, { before, turns }: Refresh): void {
  // The summaries of these turns describe work that has been undone.
  for (const turn of state.turns.slice(turns)) turn.accepted = false;
  Object.assign(state, before, { dependencies: before.dependencies });
  Object.assign(state, { completed: true, hold: null, queue: [], stage: null });
  state.guidance = state.pass = state.dispute = null;
  delete state.refresh;
  delete state.beside;
}
