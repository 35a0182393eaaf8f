import type { Hold } from '../state/hold.js';
import type { RunState } from '../state/state.js';

/** Stands in place of the advice for a run that would go on by itself. */
export const ENGINE_DOWN_ADVICE =
  'It cannot go on while the engine is down. `storyrun up` starts that, and nothing is lost.';

/** Tells the person the next thing to do about a hold. */
export function adviceFor(state: RunState, hold: Hold): string {
  const advice = adviceOnHold(state, hold);
  if (!state.refresh || hold.status === 'paused') return advice;
  return `${advice} The branch is as it was delivered, and \`storyrun refresh ${state.id} --abort\` leaves it so.`;
}

function adviceOnHold(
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
      return `No agent has been paid for this. Fix the base or .harness/config.yaml, then ${resume}. To accept failing tests: \`${run} ${id} --allow-red\`.`;
    case 'setup_failed':
      return `Fix setup_command in .harness/config.yaml, or what it needs, then ${resume}.`;
    case 'credit':
    case 'login':
    case 'model':
    case 'guard':
    case 'environment':
    case 'broken':
      return `Fix that, then ${resume}. Nothing is lost.`;
    case 'max_run_seconds':
    case 'max_run_cost_usd':
    case 'max_turn_cost_usd':
      return `${resume} grants the same allowance again; to grant more, raise ${code} in the config first.`;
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
