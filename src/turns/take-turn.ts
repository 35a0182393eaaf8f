import { rm } from 'node:fs/promises';
import { driverFor } from '../agents/drivers/index.js';
import { filesOf } from '../agents/outputs/check.js';
import { readOutputs } from '../agents/outputs/read.js';
import type { TurnReport } from '../agents/turn-report.js';
import { watchTurn } from '../agents/turn.js';
import { pathsOf } from '../platform/git/change.js';
import { hasStarted, stopJob, withEarlySupervisor } from '../platform/jobs/index.js';
import { listPaths, oneLine } from '../platform/text.js';
import { isWriter, stageNamed, type Stage } from '../project/pipelines/schema.js';
import { withMarkersChecked } from '../refresh/markers.js';
import { turnJobDir } from '../run/folder/store.js';
import { keepTurn, readTurnStart, type TurnStart } from '../run/folder/turn-files.js';
import type { Outcome, TurnEnded } from '../run/state/events.js';
import { startOfWork } from '../run/state/refresh.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { checkLeftOut } from '../run/steps/left-out.js';
import { maskOutputs } from '../run/steps/secrets.js';
import { clearRemains, ensureWorktree, wasDeleted } from '../run/steps/worktree.js';
import { asTakenBy, choicesFor } from '../run/transitions/fallback.js';
import { requiredAtEnd } from '../run/transitions/turns.js';
import { editsOf, recordStrays } from '../story/check-stray-edits.js';
import { chooseAgent } from './choose-agent.js';
import { precedentsIn } from './citations.js';
import type { TurnContext } from './context.js';
import { serverAdvice, tryServers } from './mcp-servers.js';
import { readyWorktree, startTurn } from './start.js';
import { TurnWatch } from './watch.js';

const WORKTREE_LOST: TurnReport['ending'] = {
  kind: 'failed',
  message: 'The worktree was deleted during the turn, and has been rebuilt as the turn found it.',
  resumable: false,
};

/**
 * Starts a stage's turn if its account has capacity, or finds it already started. Then follows it, and checks its edits
 * and outputs.
 */
export async function turn(context: TurnContext, step: StepOf<'turn'>): Promise<Outcome> {
  const stage = stageNamed(context.plan.pipeline, step.stage);
  const job = turnJobDir(context.runDir, step.id);
  if (await hasStarted(job)) {
    if (await readTurnStart(context.runDir, step.id)) return follow(context, step, stage, () => {});
    await context.step.note("The turn's opening.json is damaged, so it starts anew, with its files");
    await stopJob(job);
    await rm(job, { recursive: true, force: true });
  }

  await readyWorktree(context, stage);
  const broken = await brokenServer(context, stage);
  if (broken) return broken;
  const pass = await chooseAgent(context, step, stage);
  if ('type' in pass) return pass;
  try {
    // The limit is checked only now, since the turn may have waited while another run tried the account.
    const limit = await context.batchLimit();
    if (limit) return { type: 'broke', ...limit };
    await withEarlySupervisor(job, () => startTurn(context, asTakenBy(step, pass.by), pass));
    return await follow(context, step, stage, pass.release);
  } finally {
    pass.release();
  }
}

/** Before the first turn, every stage's MCP servers are tried, so that nothing is paid for a run that one would stop. */
async function brokenServer(context: StepContext, stage: Stage): Promise<Outcome | undefined> {
  const stages = context.state.turns.length === 0 ? context.plan.pipeline.stages : [stage];
  const { problem, evidence } = (await tryServers(context, 'worktree', stages)).find((one) => one.problem) ?? {};
  if (!problem) return undefined;
  return {
    type: 'broke',
    code: 'environment',
    message: `${problem} ${serverAdvice(context.config)}`,
    details: evidence,
  };
}

async function follow(
  context: TurnContext,
  step: StepOf<'turn'>,
  stage: Stage,
  release: () => void,
): Promise<TurnEnded> {
  const { state, plan, progress, runDir, accounts } = context;
  const {
    by,
    conversation,
    account,
    subscription,
    maxCostUsd,
    outage,
    heard,
    scratch,
    worktree,
    watchedUsd,
    outputs: outputsDir,
  } = (await readTurnStart(runDir, step.id)) as TurnStart;
  const reader = driverFor(by).reader(conversation);
  const watch = new TurnWatch(context, step);
  const spending = { rates: plan.config.usd_per_million_tokens, maxCostUsd, subscription };
  const watched = await watchTurn(turnJobDir(runDir, step.id), reader, spending, {
    onTick: (activeMs) => watch.tick((progress.activeMs = activeMs)),
    onEvent(event) {
      watch.event(event);
      if (event.kind !== 'result')
        progress.action = oneLine('text' in event ? event.text : `${event.tool} ${event.detail}`);
    },
    onAnswer: () => accounts.isBack(account, outage).then(release),
  });
  progress.jobMs.set('turn', watched.activeMs);
  watched.report = await watch.conclude(watched.report, watchedUsd);
  await maskOutputs(context.mask, outputsDir);
  if (watched.report.ending.kind === 'finished') await accounts.isBack(account, outage);
  const [, fallback] = choicesFor(plan.config, stage);
  const retryAt = await accounts.learn(account, watched.report, state, plan.config, fallback !== undefined);
  release();

  // The loss is recorded before the worktree is rebuilt, since a crash after that would leave no sign of it.
  const isLost = isWriter(stage) && (await context.step.once('worktree-lost', () => wasDeleted(context, worktree)));
  if (isLost) await clearRemains(context);
  await ensureWorktree(context);
  const report = isLost ? { ...watched.report, ending: WORKTREE_LOST } : watched.report;
  const edits = isWriter(stage) ? await writersEdits(context, step, stage) : await undoJudgesEdits(context, step);
  const required = requiredAtEnd(state, stage, plan);
  const written =
    report.ending.kind === 'finished'
      ? await readOutputs(required, outputsDir, context.workspace.worktreeDir)
      : undefined;
  const { outputs, undone } = await checkLeftOut(context, step, {
    tree: edits.tree,
    outputsDir,
    outputs: await withMarkersChecked(context, stage, edits.tree, written),
  });
  if (undone.length > 0) edits.undone = [...(edits.undone ?? []), ...undone];

  const precedents = await precedentsIn(context, outputs?.kind === 'valid' ? outputs.verdict : undefined);
  const ended: TurnEnded = { type: 'turn-ended', report, by, ...edits, outputs, precedents, heard, retryAt };
  await keepTurn(state, step, ended, { activeMs: watched.activeMs, outputsDir, owed: filesOf(required) });
  // An agent may leave files that cannot be removed, which is no reason to lose its turn.
  if (outputs || !report.conversation) await rm(scratch, { recursive: true, force: true }).catch(() => {});
  const handedOver =
    outputs && step.resumes && !conversation.resume && (await readTurnStart(runDir, step.resumes.outputsOf));
  if (handedOver) await rm(handedOver.scratch, { recursive: true, force: true }).catch(() => {});
  return ended;
}

type Edits = Pick<TurnEnded, 'tree' | 'changes' | 'strayed' | 'undone' | 'touched'>;

async function writersEdits(context: StepContext, step: StepOf<'turn'>, stage: Stage): Promise<Edits> {
  const tree = await context.workspace.snapshot(`turn-${step.id}`);
  const { changes, strays } = await editsOf(context, stage, tree);
  return { tree, changes, strayed: strays.length > 0 };
}

async function undoJudgesEdits(context: StepContext, step: StepOf<'turn'>): Promise<Edits> {
  const { workspace, state } = context;
  const tree = state.tree ?? state.parent;
  const touched = pathsOf(await workspace.changes(startOfWork(state), tree));
  const left = await context.step.once('left', () => workspace.snapshot(`turn-${step.id}`));
  if (left === tree) return { tree, touched, changes: [], strayed: false };
  const paths = pathsOf(await workspace.changes(tree, left));
  // Running a test may rebuild files, which is no fault. Only an edit to the work under review is held against a stage.
  const edited = paths.filter((path) => touched.includes(path));
  const others = paths.filter((path) => !touched.includes(path));
  if (others.length > 0) await context.step.note(`Put back after the ${step.stage}'s turn: ${listPaths(others)}`);
  const stray = { paths: edited, outcome: 'undone' as const, reason: 'a judging stage changes nothing.' };
  const undone = edited.length > 0 ? await recordStrays(context, step, { from: tree, tree: left }, [stray]) : [];
  await workspace.restore(tree);
  return { tree, touched, changes: [], strayed: false, undone };
}
