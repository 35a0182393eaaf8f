import type { Baseline } from '../../gates/proof.js';
import { hasSandbox } from '../../platform/sandbox/settings.js';
import { NO_SUITE } from '../../project/config/build.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Prepared, StepEvent } from '../state/events.js';
import { endRefresh, isAboutToMove } from '../state/refresh.js';
import type { RunState } from '../state/state.js';
import type { Step, StepOf } from '../state/steps.js';
import type { Flow } from './flow.js';
import { doFirst, escalate, queueFirst } from './schedule.js';
import { endTurn, pauseFor } from './turns.js';

/** Applies what a step's outcome means for any run. The run's flow adds what it means for that kind. */
export function finishStep(
  state: RunState,
  step: Step,
  event: StepEvent & { at: number },
  plan: Plan,
  flow: Flow,
): void {
  switch (event.type) {
    case 'prepared':
      return takeUp(state, event, plan, flow);
    case 'baselined':
      state.baselined = event.baseline.status === 'green' || (event.baseline.status === 'red' && state.allowRed);
      return state.baselined ? undefined : stopBeforeWork(state, 'red_baseline', event.baseline, plan);
    case 'turn-ended':
      return endTurn(state, step as StepOf<'turn'>, event, plan, flow);
    case 'held-back':
      queueFirst(state, step);
      return pauseFor(state, plan, event);
    case 'joined':
    case 'confined':
      state.tree = event.tree;
      state.strays.push(...event.strays);
      break;
    case 'put-back':
      state.tree = state.stageStart = event.tree;
      return;
    case 'candidate-made':
      state.candidate = event.candidate;
      state.tree = event.tree;
      break;
    case 'gated':
      state.proof = event.proof;
      if (!event.proof.environment) break;
      doFirst(state, { kind: 'gates' });
      return escalate(state, 'environment', event.proof.environment);
    case 'filed':
      for (const entry of state.ledger) entry.brief ??= event.briefs[entry.id];
      return;
    case 'finished':
      Object.assign(state, { completed: true, hold: null, queue: [], stage: null, delivered: state.published });
      return;
    case 'delivered':
      Object.assign(state, { completed: true, hold: null, queue: [], stage: null, guidance: null, tree: event.tree });
      state.published = state.delivered = state.parent = event.commit;
      return endRefresh(state);
    case 'not-delivered':
      doFirst(state, step);
      return event.because === 'checked-out'
        ? escalate(
            state,
            'branch_checked_out',
            `The work is ready, but ${event.branch} is checked out, so it cannot be moved.`,
          )
        : escalate(
            state,
            'branch_moved',
            `The work is ready, but ${event.branch} has been moved or deleted meanwhile.`,
          );
    case 'saved':
      state.tree = event.tree;
      state.published = event.published;
      if (event.problem && state.hold) state.hold.details = [...(state.hold.details ?? []), event.problem];
      return;
    case 'interrupted':
      queueFirst(state, step);
      return;
    case 'broke':
      // The step keeps its id, so that whatever it had finished is found again.
      if (step.kind !== 'save') queueFirst(state, step);
      return escalate(state, event.code, event.message, { details: event.details });
    default:
  }
  flow.follow?.(state, step, event, plan);
}

function stopBeforeWork(
  state: RunState,
  code: 'red_baseline' | 'setup_failed',
  { summary, evidence, log }: Baseline,
  { config }: Plan,
): void {
  const details = [...evidence, ...(log ? [`Full output: ${log}`] : [])];
  if (hasSandbox(config))
    details.push(
      'This ran in the sandbox. If it passes in your checkout, `storyrun doctor` finds what to open, and prints the lines to paste.',
    );
  escalate(state, code, summary, { details });
}

/** Takes in what a person changed. Their edits are theirs to make, but have to be judged like any other. */
function takeUp(state: RunState, event: Prepared, plan: Plan, flow: Flow): void {
  // The base changes only before the first turn, so the second worktree holds no work yet.
  if (event.base !== state.base) delete state.beside;
  else if (state.beside) Object.assign(state.beside, event.beside);
  if (event.base !== state.base) Object.assign(state, { base: event.base, parent: event.base, baselined: false });
  if (event.dependencies) state.dependencies = event.dependencies;
  state.tree = event.tree;
  state.stageStart = event.stageStart ?? event.tree;
  state.published = event.tip;
  if (event.moved && event.tip) state.parent = event.tip;
  for (const path of event.edited) state.widenings.push({ path, reason: 'Changed by a person.', by: 'person' });

  if (event.moved || event.edited.length > 0) flow.rejudge?.(state, plan);
  flow.prepared?.(state, plan, event.edited);
  if (event.setup) return stopBeforeWork(state, 'setup_failed', event.setup, plan);
  if (isAboutToMove(state)) return;
  if (!state.baselined && plan.config.test_command !== NO_SUITE) doFirst(state, { kind: 'baseline' });
}
