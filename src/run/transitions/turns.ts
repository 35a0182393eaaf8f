import { throttleWaitMs, type PauseCode } from '../../agents/accounts/capacity.js';
import { requiredOutputsOf, type TurnOutputs } from '../../agents/outputs/check.js';
import type { RequiredOutputs } from '../../agents/outputs/required.js';
import { expectationsToTie } from '../../gates/expectations/ties.js';
import { oneLine, plural } from '../../platform/text.js';
import { isJudge, isWriter, stageNamed, type Stage } from '../../project/pipelines/schema.js';
import { settingsFor, type Plan } from '../../project/plan/plan.js';
import { caveatsIn } from '../state/caveats.js';
import type { StepEvent, TurnEnded } from '../state/events.js';
import type { RunState } from '../state/state.js';
import type { StepOf, TurnWork } from '../state/steps.js';
import { runCostCap, timeCap } from './caps.js';
import { asTakenBy, choicesFor } from './fallback.js';
import type { Flow } from './flow.js';
import { keepValidFindings, settleRefusals } from './invalid-findings.js';
import { doFirst, escalate, putOnHold } from './schedule.js';

type Ended = TurnEnded & { at: number; activeMs: number };

/** An agent that takes the machine down with it would otherwise be resumed for ever. */
const MAX_LOSSES_IN_A_ROW = 10;

/** With no rerun left, a verdict that does not explain each changed expectation is accepted. The gate then goes red. */
export function requiredAtEnd({ used, proof }: RunState, stage: Stage, plan: Plan): RequiredOutputs {
  const mayRerun = (used.reruns[stage.name] ?? 0) < settingsFor(plan.config, stage).maxReruns;
  return requiredOutputsOf(plan, stage, mayRerun ? expectationsToTie(proof) : []);
}

function faultOf({ report: { ending }, outputs }: Ended): string | undefined {
  if (ending.kind === 'failed') return oneLine(ending.message, 300);
  return outputs?.kind === 'invalid' ? oneLine(outputs.problems.join('; '), 300) : undefined;
}

export function endTurn(state: RunState, step: StepOf<'turn'>, event: Ended, plan: Plan, flow: Flow): void {
  const { ending, costUsd, estimated, subscription, denied, tokens } = event.report;
  const stage = stageNamed(plan.pipeline, step.stage);
  // A verdict given before the person's latest message has not weighed it.
  const outdated = isJudge(stage) && event.heard < state.messages.length;
  const accepted = event.outputs?.kind === 'valid' && !outdated;
  const caveats = event.outputs?.kind === 'valid' ? caveatsIn(event.outputs) : [];
  state.turns.push({
    step: step.id,
    stage: step.stage,
    task: step.task,
    attempt: state.attempt,
    ending: ending.kind,
    lost: (ending.kind === 'interrupted' && ending.lost) || undefined,
    accepted,
    fault: faultOf(event),
    by: event.by,
    costUsd,
    estimated,
    denied,
    ...(caveats.length > 0 && { caveats }),
    ...(isWriter(stage) && event.changes.length === 0 && { unchanged: true }),
    tokens,
    activeMs: event.activeMs,
  });
  state.used.costUsd += costUsd ?? 0;
  if (!subscription) state.used.meteredUsd = (state.used.meteredUsd ?? 0) + (costUsd ?? 0);
  if (step.beside && state.beside) state.beside.tree = event.tree;
  else state.tree = event.tree;
  state.strays.push(...(event.undone ?? []));
  state.insist = false;
  if (state.guidance) state.guidance.rejudge = false;
  // While two stages are at work, the other may not have heard as much.
  if (ending.kind === 'finished' && !state.beside) state.heard = event.heard;
  if (ending.kind !== 'throttled') state.throttle = null;

  const goOn = (situation: string): void => doFirst(state, continuation(step, event, situation));
  // With a fallback agent, the next turn checks both accounts, and only then is it known whether the run has to wait.
  const [, fallback] = choicesFor(plan.config, stage);
  const mayHandOver = fallback !== undefined && event.retryAt !== undefined;
  switch (ending.kind) {
    case 'finished':
      if (outdated)
        return goOn('The person sent a message as you were finishing. Weigh it, and write your outputs again.');
      return takeOutputs(state, step, event, plan, flow);
    case 'no-capacity':
      goOn('This turn was interrupted because the account had no capacity.');
      if (mayHandOver) return;
      return pauseFor(state, plan, { code: 'capacity', message: ending.message, until: event.retryAt ?? event.at });
    case 'throttled': {
      const throttle = (state.throttle = {
        count: (state.throttle?.count ?? 0) + 1,
        since: state.throttle?.since ?? event.at,
      });
      goOn('This turn was interrupted because the model service was busy.');
      if (mayHandOver) return void (state.throttle = null);
      const until = event.at + throttleWaitMs(throttle.count, event.at - throttle.since, plan.config);
      return pauseFor(state, plan, { code: 'throttle', message: ending.message, until });
    }
    case 'needs-person':
      goOn(
        ending.code === 'watcher'
          ? `${ending.message}\nA person has since looked, and resumed the run.`
          : 'This turn was interrupted by trouble with the account, which a person has since looked at.',
      );
      return escalate(state, ending.code, ending.message);
    case 'over-budget': {
      // If it has reached more than its half, the caps are checked before it starts again.
      if (step.sharesBudget && costUsd) return goOn('This turn was stopped at a spending cap, and may now go on.');
      goOn('This turn was stopped at a spending cap. A person has granted more.');
      const message = `The ${step.stage}'s turn reached its dollar cap.`;
      const cap = runCostCap(state.used, plan.config) ?? { code: 'max_turn_cost_usd', message };
      return escalate(state, cap.code, cap.message);
    }
    case 'conversation-gone':
      return doFirst(state, {
        ...afresh(step),
        spentUsd: step.spentUsd,
        situation: 'An earlier turn of this stage was interrupted, and its conversation is gone.',
      });
    case 'interrupted':
      goOn(
        ending.lost
          ? 'This turn was interrupted when the machine or the engine went down.'
          : 'A person interrupted this turn.',
      );
      if (ending.lost && keepsGettingLost(state, step.stage))
        escalate(state, 'broken', `The ${step.stage}'s turn was lost ${MAX_LOSSES_IN_A_ROW} times in a row.`);
      return;
    case 'failed':
      // The run's own time cap ends a turn as a timeout does, but is no fault of the stage.
      if (timeCap(state.used, plan.config))
        return goOn("This turn was stopped at the run's time cap. A person has granted more.");
      return rerun(state, step, event, plan, flow, ending.message);
  }
}

function keepsGettingLost({ turns }: RunState, stage: string): boolean {
  const last = turns.filter((turn) => turn.stage === stage).slice(-MAX_LOSSES_IN_A_ROW);
  return last.length === MAX_LOSSES_IN_A_ROW && last.every(({ lost }) => lost);
}

export function pauseFor(
  state: RunState,
  plan: Plan,
  pause: { code: PauseCode; message: string; until: number },
): void {
  const { code, message, until } = pause;
  if (plan.config.auto_resume || code === 'throttle')
    return putOnHold(state, { status: 'paused', code, message, until });
  const details = [`Capacity is expected at ${new Date(until).toISOString()}, but auto_resume is off.`];
  putOnHold(state, { status: 'paused', code, message, details });
}

/** Returns the same turn again, in its own conversation where it has one. */
export function continuation(step: StepOf<'turn'>, { report, by }: TurnEnded, situation: string): TurnWork {
  const cost = report.costUsd ?? 0;
  const own = asTakenBy(step, by).resumes;
  const conversation = report.conversation ?? own?.conversation;
  // An agent that was given another's turn and never got an answer must not displace that one's conversation.
  const isIdle = step.resumes && !own && report.tokens?.output === 0;
  const resumes =
    conversation && !isIdle
      ? { conversation, outputsOf: own?.outputsOf ?? step.id, countedUsd: (own?.countedUsd ?? 0) + cost, by }
      : step.resumes;
  return { ...afresh(step), resumes, spentUsd: (step.spentUsd ?? 0) + cost, situation };
}

export const afresh = ({ stage, task, beside }: TurnWork): TurnWork => ({
  kind: 'turn',
  stage,
  ...(task !== undefined && { task }),
  ...(beside && { beside }),
});

function rerun(state: RunState, step: StepOf<'turn'>, event: Ended, plan: Plan, flow: Flow, why: string): void {
  const { stage } = step;
  const { ending } = event.report;
  const { maxReruns } = settingsFor(plan.config, stageNamed(plan.pipeline, stage));
  const reruns = (state.used.reruns[stage] = (state.used.reruns[stage] ?? 0) + 1);
  keepValidFindings(state, stage, event);
  if (reruns > maxReruns) {
    settleRefusals(state);
    if (flow.doWithout(state, step, { blocked: false, text: why }, plan)) return void (state.used.reruns[stage] = 0);
    escalate(state, 'max_reruns', `The ${stage} gave no usable result in ${plural(reruns, 'turn')}.`, {
      details: [why],
    });
  }
  const work = ending.kind === 'failed' && ending.resumable ? continuation(step, event, '') : afresh(step);
  doFirst(state, { ...work, situation: `The last turn of this stage did not count. ${why}` });
}

function takeOutputs(state: RunState, step: StepOf<'turn'>, event: Ended, plan: Plan, flow: Flow): void {
  const outputs = event.outputs as TurnOutputs;
  if (outputs.kind === 'invalid') {
    const problems = outputs.problems.map((problem) => `- ${problem}`).join('\n');
    return rerun(state, step, event, plan, flow, `Its outputs were not valid:\n${problems}`);
  }
  if (outputs.kind === 'blocked') {
    if (flow.doWithout(state, step, { blocked: true, text: outputs.reason }, plan)) return;
    const situation = `An earlier turn of this stage stopped for a person, who has looked and resumed the run. It had said: ${outputs.reason}`;
    doFirst(state, { ...afresh(step), situation });
    return escalate(state, 'blocked', `The ${step.stage} cannot go on: ${outputs.reason}`);
  }
  state.used.reruns[step.stage] = 0;
  settleRefusals(state, outputs.inspection?.findings ?? outputs.verdict?.findings);
  flow.accept(state, step, outputs, event, plan);
}

/** Whether the agent died, or left outputs that are not valid. */
export const spendsRerun = (event: StepEvent): boolean =>
  event.type === 'turn-ended' && (event.report.ending.kind === 'failed' || event.outputs?.kind === 'invalid');
