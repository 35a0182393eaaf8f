// The project's checks run on a writer's work before the story goes on. A stage that made one fail is sent back in its
// own conversation, which spends no retry. Whatever is still red after that is left to the checks gate.
import { isResolver, isWriter, stageNamed, type Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { isAtFault, ownersOf } from '../project/stories/blame.js';
import { scopeOf } from '../project/stories/scope.js';
import type { TurnEnded } from '../run/state/events.js';
import type { CheckFailure, StageChecks } from '../run/state/stage-checks.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf, TurnWork } from '../run/state/steps.js';
import { activeWriters, doFirst, goOnFrom, positionOf } from '../run/transitions/schedule.js';
import { continuation } from '../run/transitions/turns.js';
import { keepOnlyStagesFrom } from './due-stages.js';
import { referredEdits } from './referrals.js';

const MAX_SENT_BACK = 2;

/** A resolver has no files of its own, so only the gate judges its work. */
export const isChecked = ({ config, pipeline }: Plan, stage: Stage): boolean =>
  config.check_commands.length > 0 && 'checks' in pipeline.gates && isWriter(stage) && !isResolver(stage);

/** Notes a writer's accepted turn. Its work is checked once its stray edits and disputes have been dealt with. */
export function awaitChecks(state: RunState, step: StepOf<'turn'>, event: TurnEnded, plan: Plan): void {
  if (!isChecked(plan, stageNamed(plan.pipeline, step.stage))) return;
  const { fixing, waiting, ...known } = state.stageChecks ?? { waiting: [], failures: [], sentBack: [] };
  const { spentUsd, situation, ...again } = continuation(step, event, '');
  state.stageChecks = { ...known, waiting: [...waiting.filter(({ stage }) => stage !== step.stage), again] };
}

/**
 * Puts the checks, or the turn of a stage that they send back, before the step that is about to start. Stages that
 * worked side by side are checked together, once their edits are joined.
 */
export function checkStages(state: RunState, plan: Plan): void {
  const { stageChecks: checks } = state;
  const position = positionOfNext(state, plan);
  if (!checks || position === undefined) return;
  const isJoined = ({ stage }: TurnWork): boolean => stage !== state.beside?.stage;
  // A stage that is to have another turn anyway is checked after that one.
  const ended = activeWriters(state, plan)
    .filter((stage) => isChecked(plan, stage) && positionOf(plan, stage.name) < position)
    .flatMap(({ name }) => checks.waiting.filter((turn) => turn.stage === name && isJoined(turn)));

  const [stage, ...others] = ended.map((turn) => turn.stage);
  if (stage && checks.tree !== state.tree) return doFirst(state, { kind: 'check-stage', stage, others });
  const turn = ended.find((one) => mustFix(state, checks, one.stage, plan));
  checks.waiting = checks.waiting.filter((one) => !isJoined(one) || (turn && one !== turn && ended.includes(one)));
  if (turn) sendBack(state, checks, turn, position, plan);
}

/** Where in the pipeline the next step lies, if it is a writer's turn or the making of the candidate. */
function positionOfNext({ queue }: RunState, plan: Plan): number | undefined {
  const [next] = queue[0] ?? [];
  if (next?.kind === 'candidate') return Infinity;
  const isWriting = next?.kind === 'turn' && isWriter(stageNamed(plan.pipeline, next.stage));
  return isWriting ? positionOf(plan, next.stage) : undefined;
}

/** The failing checks that are for this stage to fix. */
export function faultsOf(state: RunState, stage: string, plan: Plan): CheckFailure[] {
  const [scope, writers] = [scopeOf(plan, state.widenings), activeWriters(state, plan)];
  return (state.stageChecks?.failures ?? []).filter(({ files, since }) =>
    isAtFault(stage, { files, wasLeft: since !== stage }, scope, writers),
  );
}

function mustFix(state: RunState, { sentBack }: StageChecks, stage: string, plan: Plan): boolean {
  const before = sentBack.filter((one) => one.stage === stage);
  const hasGivenUp = before.length >= MAX_SENT_BACK || before.at(-1)?.tree === state.tree;
  // The check may fail only for lack of an edit that was undone, and that the verifier has yet to allow.
  const lacksEdit = referredEdits(state, state.attempt).some((stray) => stray.stage === stage);
  return !hasGivenUp && !lacksEdit && faultsOf(state, stage, plan).length > 0;
}

function sendBack(state: RunState, checks: StageChecks, turn: TurnWork, next: number, plan: Plan): void {
  const { stage } = turn;
  const tree = state.tree ?? state.parent;
  checks.sentBack.push({ stage, tree });
  checks.fixing = stage;
  keepOnlyStagesFrom(state, plan, next);
  state.queue = [];
  if (turn.beside) {
    // Its conversation belongs to the second worktree.
    state.beside = { stage, start: tree, tree };
    doFirst(state, { kind: 'join', stage });
  }
  doFirst(state, turn);
}

/** A fault in the files of a later stage gives that stage something to do, even in a retry or a pass that left it out. */
export function takeChecks(state: RunState, step: StepOf<'check-stage'>, failures: CheckFailure[], plan: Plan): void {
  const next = positionOf(plan, step.others.at(-1) ?? step.stage) + 1;
  const later = activeWriters(state, plan).filter(({ name }) => positionOf(plan, name) >= next);
  const placed = failures.map((failure) => ({
    ...failure,
    since: ownerOfHandedOver(state, failure, later) ?? failure.since,
  }));
  if (state.stageChecks) Object.assign(state.stageChecks, { tree: state.tree, failures: placed });
  const files = failures.flatMap((failure) => failure.files);
  const owners = ownersOf(files, scopeOf(plan, state.widenings), later).map(({ name }) => name);
  if (owners.length === 0) return;
  for (const only of [state.pass, state.due]) if (only) only.stages = [...new Set([...only.stages, ...owners])];
  goOnFrom(state, plan, next);
}

/** A check may fail for lack of an edit that was handed to a later stage, such as an entry in the changelog. */
function ownerOfHandedOver({ strays, attempt }: RunState, { since }: CheckFailure, later: Stage[]): string | undefined {
  const handed = strays.filter(
    (one) => one.outcome === 'handed-over' && one.stage === since && one.attempt === attempt,
  );
  return later.find(({ name }) => handed.some(({ owner }) => owner === name))?.name;
}
