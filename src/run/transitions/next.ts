import { copyOf } from '../../platform/json.js';
import { oneLine } from '../../platform/text.js';
import { stageNamed } from '../../project/pipelines/schema.js';
import { settingsFor, type Plan } from '../../project/plan/plan.js';
import { abandon, unfiledIn } from '../findings/ledger.js';
import { isBeside } from '../state/beside.js';
import type { RunEvent } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { Step } from '../state/steps.js';
import { runCostCap, timeCap, turnCostCap, type Cap } from './caps.js';
import { applyControl } from './controls.js';
import type { Flow } from './flow.js';
import { settleRefusals } from './invalid-findings.js';
import { finishStep } from './outcomes.js';
import { doFirst, escalate, stepFor } from './schedule.js';
import { giveUpSlot, queueForSlot } from './slots.js';

/** The only way in which a run's state changes. An event that no longer applies gives back the same state. */
export function transition(state: RunState, event: RunEvent, plan: Plan, flow: Flow): RunState {
  const draft = copyOf(state);
  if ('step' in event) {
    const step = draft.steps.find(({ id }) => id === event.step);
    if (!step) return state;
    draft.steps = draft.steps.filter((other) => other !== step);
    const addedMs = Math.max(event.activeMs - draft.groupMs, 0);
    draft.groupMs += addedMs;
    draft.activeMs += addedMs;
    draft.used.activeMs += addedMs;
    for (const { command, ms } of event.timed ?? []) {
      const before = draft.commands?.[command] ?? { runs: 0, ms: 0 };
      draft.commands = { ...draft.commands, [command]: { runs: before.runs + 1, ms: before.ms + ms } };
    }
    finishStep(draft, step, event, plan, flow);
  } else {
    if (event.request && state.requests.includes(event.request)) return state;
    if (!applyControl(draft, event, plan, flow) && !event.request) return state;
    if (event.request) draft.requests.push(event.request);
    if (state.hold && !draft.hold) lookAgainInPlace(draft);
  }
  if (event.past) draft.usual = event.past.usual;
  const updatedAt = event.type === 'refused' ? state.updatedAt : event.at;
  return { ...settled(draft, plan, flow), revision: state.revision + 1, updatedAt };
}

/** Makes the next steps due, if none is running. It changes `state`. */
export function settled(state: RunState, plan: Plan, flow: Flow): RunState {
  settle(state, plan, flow);
  giveUpSlot(state);
  return state;
}

/** However a hold ends, a person may have worked in their own checkout during it. */
function lookAgainInPlace(state: RunState): void {
  const isIdle = state.steps.length === 0 && state.queue[0]?.[0]?.kind !== 'prepare';
  if (state.build?.inPlace && isIdle) doFirst(state, { kind: 'prepare' });
}

/** Once nothing is running, this files findings, and then starts the next steps or saves the work for a person. */
function settle(state: RunState, plan: Plan, flow: Flow): void {
  if (state.steps.length > 0 || state.completed) return;
  state.groupMs = 0;
  if (state.hold?.status === 'cancelled') {
    settleRefusals(state);
    abandon(state.ledger);
  }
  const isFiling = state.queue.flat().some(({ kind }) => kind === 'file');
  if (unfiledIn(state.ledger).length > 0 && !isFiling && !plan.taskRun?.dryRun) {
    state.steps = [stepFor(state, { kind: 'file' })];
    return;
  }
  const { goOn, reconsider } = flow;
  while (goOn && !state.hold && state.queue.length === 0) goOn(state, plan);
  if (!state.hold) reconsider?.(state, plan);
  const due = dueSteps(state, plan);
  const cap = state.hold ? undefined : due.map((step) => capBefore(step, state, plan)).find(Boolean);
  if (cap) escalate(state, cap.code, cap.message);
  if (!state.hold && state.queue.length > 0) queueForSlot(state, plan);

  if (!state.hold) {
    start(state, due);
  } else if (state.hold.status === 'paused' && state.queue[0]?.[0]?.kind === 'put-back') {
    // Until this is done the worktree is not the state's, and `resume` would take the difference for a person's edits.
    state.steps = state.queue.shift() ?? [];
  } else if (['escalated', 'cancelled'].includes(state.hold.status) && !state.hold.saved) {
    const { status, code, message } = state.hold;
    if (status === 'escalated')
      (state.escalations ??= []).push({ attempt: state.attempt, code, message: oneLine(message, 600) });
    state.hold.saved = true;
    state.steps = [stepFor(state, { kind: 'save' })];
  }
}

/** The head of the queue, with the turn of the stage that works beside it. A join waits for that stage's last turn. */
function dueSteps({ queue: [group = []], beside }: RunState, { pipeline }: Plan): Step[] {
  const [first] = group;
  if (!beside?.next) return group;
  if (first?.kind === 'join') return [beside.next];
  const other = pipeline.stages.find(({ name }) => name === beside.stage)?.beside;
  return first?.kind === 'turn' && first.stage === other ? [...group, beside.next] : group;
}

function start(state: RunState, steps: Step[]): void {
  state.steps = steps;
  if (steps.some(isBeside)) delete state.beside?.next;
  if (!steps.every(isBeside)) state.queue.shift();
  const turns = steps.filter((step) => step.kind === 'turn');
  for (const turn of turns) {
    if (!turn.beside) state.stage = turn.stage;
    if (turns.length > 1) turn.sharesBudget = true;
    else delete turn.sharesBudget;
  }
}

// Work that has passed is delivered even over a cap: stopping then would save nothing.
function capBefore(step: Step, { used }: RunState, { config, pipeline }: Plan): Cap | undefined {
  if (step.kind === 'gates' || step.kind === 'check' || step.kind === 'check-stage') return timeCap(used, config);
  if (step.kind !== 'turn') return undefined;
  const { maxTurnCostUsd } = settingsFor(config, stageNamed(pipeline, step.stage));
  return (
    timeCap(used, config) ?? runCostCap(used, config) ?? turnCostCap(step.stage, step.spentUsd ?? 0, maxTurnCostUsd)
  );
}
