import { formatCost } from '../../platform/text.js';
import type { Hold } from './hold.js';
import type { RunState } from './state.js';
import type { Step } from './steps.js';

export type Status = 'queued' | 'running' | 'paused' | 'waiting' | 'escalated' | 'completed' | 'cancelled';

/** A hold shows once the running steps have ended and the work is saved. */
export const holdOf = (state: RunState): Hold | null => (state.steps.length === 0 ? state.hold : null);

/** It has work to do, or a hold that ends by itself. */
export const shouldMove = (state: RunState): boolean =>
  !state.completed && (holdOf(state) === null || state.hold?.until !== undefined || isQueued(state));

/** It waits for a slot, or for stories that are moving. */
export const isQueued = ({ hold }: RunState): boolean => hold?.code === 'slot' || hold?.code === 'dependency';

/** Saving, filing and delivering are short, and stopping them would lose what they are there to keep. */
export const mayBeStopped = ({ kind }: Step): boolean =>
  !['save', 'file', 'put-back', 'deliver', 'close-sprint'].includes(kind);

export const hasEnded = (state: RunState): boolean => ['completed', 'cancelled'].includes(statusOf(state));

export function statusOf(state: RunState): Status {
  if (state.completed) return 'completed';
  return holdOf(state)?.status ?? (state.steps.length > 0 ? 'running' : 'queued');
}

/** The agent's stage while one has a turn or the run waits on it; else the engine's own step. */
export function stageOf(state: RunState): string | null {
  const working = state.steps.filter(({ kind }) => kind !== 'save' && kind !== 'file');
  const step = working.find((candidate) => 'stage' in candidate) ?? working[0];
  if (!step) return state.stage;
  return 'stage' in step ? step.stage : step.kind;
}

export interface Cost {
  /** Null when turns have run and none reported a cost. */
  usd: number | null;
  /** False when some turn's cost is unknown or estimated. */
  complete: boolean;
  estimated?: boolean;
}

export function costOf(turns: RunState['turns']): Cost {
  const known = turns.flatMap(({ costUsd }) => costUsd ?? []);
  const complete = turns.every(
    ({ costUsd, ending, tokens }) =>
      costUsd !== null || (tokens ? tokens.output === 0 : ending === 'no-capacity' || ending === 'conversation-gone'),
  );
  const sum = Math.round(known.reduce((total, cost) => total + cost, 0) * 1e6) / 1e6;
  if (turns.some(({ estimated }) => estimated)) return { usd: sum, complete: false, estimated: true };
  return { usd: known.length === 0 && !complete ? null : sum, complete };
}

export const describeCost = ({ usd, complete, estimated }: Cost): string =>
  complete || usd === null ? formatCost(usd) : `${estimated ? 'about' : 'at least'} ${formatCost(usd)}`;

/** A cost as JSON shows it. */
export interface CostFields {
  /** Null when no turn reported a cost. */
  cost_usd: number | null;
  /** False when some turn's cost is unknown or estimated. */
  cost_complete: boolean;
  /** Some turn's cost was worked out from its tokens. */
  cost_estimated: boolean;
}

export const costFields = ({ usd, complete, estimated = false }: Cost): CostFields => ({
  cost_usd: usd,
  cost_complete: complete,
  cost_estimated: estimated,
});

export const costIn = (fields: CostFields): Cost => ({
  usd: fields.cost_usd,
  complete: fields.cost_complete,
  estimated: fields.cost_estimated,
});

export function describeStep(step: Step, attempt: number): string {
  switch (step.kind) {
    case 'prepare':
      return 'Prepare the worktree';
    case 'baseline':
      return 'Check the base in a clean clone';
    case 'turn':
      return `${step.stage}, ${step.task === undefined ? `attempt ${attempt}` : `task ${step.task + 1}`}${step.resumes ? ', resumed' : ''}`;
    case 'confine':
      return `Check the ${step.stage}'s stray edits`;
    case 'put-back':
      return step.onto ? 'Go back to the candidate that had passed' : 'Put back the edits that the wider scope allows';
    case 'move':
      return step.back ? 'Go back to what was delivered' : 'Move the story onto its base';
    case 'candidate':
      return 'Commit the candidate';
    case 'gates':
      return 'Run the gates in a clean clone';
    case 'check':
      return "Run the gates and the contracts' checks";
    case 'start-over':
      return "Go back to the sprint's start";
    case 'close-sprint':
      return 'Commit the sprint';
    case 'file':
      return 'File findings';
    case 'finish':
      return 'Finish';
    case 'deliver':
      return 'Deliver the branch';
    case 'save':
      return 'Save the work';
  }
}

/** The next thing for the person to do about a hold. */
export function adviceFor(state: RunState, hold: Hold): string {
  const advice = wayOn(state, hold);
  if (!state.refresh || hold.status === 'paused') return advice;
  return `${advice} The branch is as it was delivered, and \`storyrun refresh ${state.id} --abort\` leaves it so.`;
}

function wayOn(
  { id, kind, branch, baseRef, where, build, refresh, pool }: RunState,
  { status, code, until }: Hold,
): string {
  const resume = `\`storyrun resume ${id}\``;
  const run = pool ? 'storyrun run --pool' : 'storyrun run';
  switch (code) {
    case 'cancelled':
      if (build?.phase === 'end') return `\`storyrun report ${id}\` shows how it ended.`;
      return `\`${run} ${id}\` starts it again where it stopped.`;
    case 'capacity':
    case 'throttle':
    case 'reserve':
    case 'overage':
    case 'paused':
      return until ? `It goes on by itself; ${resume} tries now.` : `${resume} goes on.`;
    case 'approval':
    case 'contract':
      return `\`storyrun approve ${id}\` accepts it as it stands, and \`storyrun approve ${id} --changes TEXT\` has it written again.`;
    case 'max_attempts':
      return `${resume} tries again, \`storyrun resume ${id} --skip\` goes on to the next sprint, and \`storyrun cancel ${id}\` ends the build.`;
    case 'build_failed':
      return `${where.record}/transcript.md says why, and \`storyrun cancel ${id}\` closes the build. Its branches stay.`;
    case 'red_baseline':
      return `No agent has been paid for this. Mend the base or .harness/config.yaml, then ${resume}. To accept failing tests: \`${run} ${id} --allow-red\`.`;
    case 'setup_failed':
      return `Mend setup_command in .harness/config.yaml, or what it needs, then ${resume}.`;
    case 'credit':
    case 'login':
    case 'model':
    case 'guard':
    case 'environment':
    case 'broken':
      return `Mend that, then ${resume}. Nothing is lost.`;
    case 'max_run_seconds':
    case 'max_run_cost_usd':
    case 'max_turn_cost_usd':
      return `${resume} grants the same allowance again; to grant more, raise ${code} in .harness/config.yaml first.`;
    case 'slot':
    case 'dependency':
      return `It starts by itself. \`storyrun wait ${id}\` follows it.`;
    case 'dependency_stopped':
      return 'It starts by itself once that story has completed.';
    case 'dependency_missing':
      return `Run, fetch or bring back that story, or take it out of depends_on; then ${resume}.`;
    case 'dependency_conflict':
      return `No agent has been paid for this. Settle the conflict, then ${resume}.`;
    case 'batch_until':
    case 'batch_max_cost':
      return `${resume} goes on without the batch's limits; \`${run}\` takes new ones. Nothing is lost.`;
    case 'reset':
      return `${resume} goes on from the step that it was reset to.`;
    case 'watcher':
      return `\`storyrun logs ${id}\` shows what it did. \`storyrun steer ${id} TEXT\` as needed, then ${resume}.`;
    case 'branch_checked_out':
      return `Switch away from ${branch}, then ${resume}.`;
    case 'conflict':
      return refresh?.move && !pool ? `Resolve that in ${where.worktree}, then ${resume}.` : `Then ${resume}.`;
    case 'story_changed':
      return `${resume} reads the story from your checkout, and has the work meet it. If ${baseRef} has another version, make the two agree first.`;
    case 'branch_moved':
      return `${resume} takes up any commits that it has gained, and proves the result again.`;
    default:
      if (status === 'queued') return `It starts by itself. \`storyrun wait ${id}\` follows it.`;
      if (pool) return `Push what it needs to the story, the config or ${branch}, then ${resume}.`;
      if (kind === 'task')
        return `Edit .harness/config.yaml or \`storyrun steer ${id} TEXT\` as needed, then ${resume}.`;
      if (build)
        return `Edit the config or the files in ${where.worktree}, or \`storyrun steer ${id} TEXT\`, then ${resume}.`;
      return `Edit the story, the config or the files in ${where.worktree} as needed, then ${resume}.`;
  }
}
