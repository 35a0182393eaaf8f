import type { CommandCheckInput } from '../agents/outputs/check-commands.js';
import {
  checkWork,
  checksThatCount,
  tryCheckOn,
  type FailedCheck,
  type Uncommitted,
} from '../gates/checks/check-work.js';
import { pathsOf } from '../platform/git/change.js';
import { commitMessage } from '../project/commits/message.js';
import { stageNamed, type Stage } from '../project/pipelines/schema.js';
import { ownersOf } from '../project/stories/blame.js';
import { rulesOf, scopeOf } from '../project/stories/scope.js';
import type { Outcome } from '../run/state/events.js';
import type { CheckFailure } from '../run/state/stage-checks.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { activeWriters } from '../run/transitions/schedule.js';
import { isChecked } from './stage-checks.js';

/** Runs the project's checks on the writers' work so far, and notes with which stage each began to fail. */
export async function checkStage(context: StepContext, step: StepOf<'check-stage'>): Promise<Outcome> {
  const { state, plan } = context;
  await ensureWorktree(context);
  const work = { tree: state.tree ?? state.parent, parent: state.parent, message: commitMessage(plan) };
  const failures: CheckFailure[] = [];
  for (const failed of await checkWork(context, state.base, work)) {
    const earlier = state.stageChecks?.failures.find(({ command }) => command === failed.command);
    failures.push({ ...failed, since: earlier?.since ?? (await authorOf(context, step, failed, work)) });
  }
  return { type: 'stage-checked', failures };
}

/** If the output does not tell which of several stages made a check fail, it is tried without the last one's files. */
async function authorOf(
  context: StepContext,
  { stage, others }: StepOf<'check-stage'>,
  { command, files }: FailedCheck,
  work: Uncommitted,
): Promise<string> {
  const { state, plan, workspace } = context;
  const scope = scopeOf(plan, state.widenings);
  const stages = [stage, ...others].map((name) => stageNamed(plan.pipeline, name));
  const last = stages.at(-1);
  const [owner] = ownersOf(files, scope, stages);
  if (owner || !last || others.length === 0) return owner?.name ?? stage;

  const { owns } = rulesOf(scope);
  const own = pathsOf(await workspace.changes(work.parent, work.tree)).filter((path) => owns(last, path));
  if (own.length === 0) return stage;
  const tree = await workspace.withPathsFrom(work.tree, work.parent, own);
  return (await tryCheckOn(context, command, { ...work, tree })).passed ? last.name : stage;
}

/** Returns what `storyrun check` needs to run the same checks during a stage's turn. */
export async function commandCheckInput(context: StepContext, stage: Stage): Promise<CommandCheckInput | undefined> {
  const { state, plan, config } = context;
  if (state.kind !== 'story' || !isChecked(plan, stage)) return undefined;
  const wasLeft = (command: string): boolean =>
    state.stageChecks?.failures.some((one) => one.command === command && one.since !== stage.name) ?? false;
  return {
    commands: (await checksThatCount(context, state.base)).map((command) => ({ command, wasLeft: wasLeft(command) })),
    stage: stage.name,
    scope: scopeOf(plan, state.widenings),
    writers: activeWriters(state, plan),
    timeoutMs: config.command_timeout_seconds * 1000,
  };
}
