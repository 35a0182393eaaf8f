import { rm } from 'node:fs/promises';
import { driverFor } from '../../agents/drivers.js';
import { readOutputs } from '../../agents/outputs.js';
import { watchTurn } from '../../agents/turn.js';
import { pathsOf } from '../../core/change.js';
import { UserError, messageOf } from '../../core/errors.js';
import { debtOf } from '../../core/output-check.js';
import { isWriter, stageNamed, type Stage } from '../../core/pipeline.js';
import { settingsFor } from '../../core/plan.js';
import { startOfWork } from '../../core/refresh/state.js';
import type { Outcome, TurnEnded } from '../../core/run/events.js';
import type { StepOf } from '../../core/run/state.js';
import { oneLine } from '../../core/text.js';
import type { TurnReport } from '../../core/turn.js';
import { treeEnv } from '../../gates/index.js';
import { hasStarted } from '../../host/jobs/index.js';
import { turnJobDir } from '../../host/runs/store.js';
import type { Desk } from '../desk.js';
import { precedentsIn } from './citations.js';
import { editsOf, recordStrays } from './confine.js';
import { withMarkersChecked } from './markers.js';
import { keepTurn, readOpening, type Opening } from './turn-files.js';
import { readyWorktree, startTurn } from './turn-start.js';
import { clearRemains, ensureWorktree, wasDeleted } from './worktree.js';

const WORKTREE_LOST: TurnReport['ending'] = {
  kind: 'failed',
  message: 'The worktree was deleted during the turn, and has been rebuilt as the turn found it.',
  resumable: false,
};

/** Starts a stage's turn if its account allows, or finds it started; follows it; and sees what it left. */
export async function turn(desk: Desk, step: StepOf<'turn'>): Promise<Outcome> {
  const { state, plan, config, world } = desk;
  const stage = stageNamed(plan.pipeline, step.stage);
  if (await hasStarted(turnJobDir(desk.runDir, step.id))) return follow(desk, step, stage, () => {});

  await readyWorktree(desk);
  const limit = await (await world.lines.of(state)).limitFor(state);
  if (limit) return { type: 'broke', ...limit };
  const { agent } = settingsFor(config, stage);
  // The CLI is asked outside any sandbox, so not where an agent may have left settings for it.
  const askedIn = config.sandbox ? desk.project.root : desk.workspace.worktreeDir;
  const account = await driverFor(agent)
    .account(agent, treeEnv(desk, 'worktree'), askedIn)
    .catch((error: unknown) => (error instanceof UserError ? error : Promise.reject(error)));
  if (account instanceof UserError) return { type: 'broke', code: 'login', message: messageOf(account) };

  const pass = await world.accounts.enter(account.key, state, config);
  if (pass.kind === 'wait') return { type: 'held-back', code: pass.code, message: pass.message, until: pass.until };
  try {
    await startTurn(desk, step, { account: account.key, outage: pass.outage });
    return await follow(desk, step, stage, pass.release);
  } finally {
    pass.release();
  }
}

async function follow(desk: Desk, step: StepOf<'turn'>, stage: Stage, release: () => void): Promise<TurnEnded> {
  const { state, plan, progress, runDir } = desk;
  const { accounts } = desk.world;
  const {
    conversation,
    account,
    outage,
    heard,
    scratch,
    worktree,
    outputs: outputsDir,
  } = (await readOpening(runDir, step.id)) as Opening;
  const { agent } = settingsFor(plan.config, stage);
  const reader = driverFor(agent).reader(conversation);
  const watched = await watchTurn(turnJobDir(runDir, step.id), reader, {
    onTick: (activeMs) => (progress.activeMs = activeMs),
    onEvent(event) {
      if (event.kind !== 'result')
        progress.action = oneLine('text' in event ? event.text : `${event.tool} ${event.detail}`);
    },
    onAnswer: () => accounts.isBack(account, outage).then(release),
  });
  progress.jobMs.set('turn', watched.activeMs);
  if (watched.report.ending.kind === 'finished') await accounts.isBack(account, outage);
  const retryAt = await accounts.learn(account, watched.report, state, plan.config);
  release();

  // On file before the rebuilding, after which a crash would leave no sign of the loss.
  const isLost = isWriter(stage) && (await desk.step.once('worktree-lost', () => wasDeleted(desk, worktree)));
  if (isLost) await clearRemains(desk);
  await ensureWorktree(desk);
  const report = isLost ? { ...watched.report, ending: WORKTREE_LOST } : watched.report;
  const edits = isWriter(stage) ? await writersEdits(desk, step, stage) : await undoJudgesEdits(desk, step);
  const written =
    report.ending.kind === 'finished'
      ? await readOutputs(debtOf(plan, stage), outputsDir, desk.workspace.worktreeDir)
      : undefined;
  const outputs = await withMarkersChecked(desk, stage, edits.tree, written);

  const precedents = await precedentsIn(desk, outputs?.kind === 'valid' ? outputs.verdict : undefined);
  const ended: TurnEnded = { type: 'turn-ended', report, ...edits, outputs, precedents, heard, retryAt };
  await keepTurn(state, step, ended, { activeMs: watched.activeMs, driver: agent.driver, outputsDir });
  // An agent may leave files that cannot be removed, which is no reason to lose its turn.
  if (outputs || !report.conversation) await rm(scratch, { recursive: true, force: true }).catch(() => {});
  return ended;
}

type Edits = Pick<TurnEnded, 'tree' | 'changes' | 'strayed' | 'undone' | 'touched'>;

async function writersEdits(desk: Desk, step: StepOf<'turn'>, stage: Stage): Promise<Edits> {
  const tree = await desk.workspace.snapshot(`turn-${step.id}`);
  const { changes, strays } = await editsOf(desk, stage, tree);
  return { tree, changes, strayed: strays.length > 0 };
}

async function undoJudgesEdits(desk: Desk, step: StepOf<'turn'>): Promise<Edits> {
  const { workspace, state } = desk;
  const tree = state.tree ?? state.parent;
  const touched = pathsOf(await workspace.changes(startOfWork(state), tree));
  const left = await desk.step.once('left', () => workspace.snapshot(`turn-${step.id}`));
  if (left === tree) return { tree, touched, changes: [], strayed: false };
  const paths = pathsOf(await workspace.changes(tree, left));
  const reason = 'a judging stage changes nothing.';
  const undone = await recordStrays(desk, step, { from: tree, tree: left }, [{ paths, outcome: 'undone', reason }]);
  await workspace.restore(tree);
  return { tree, touched, changes: [], strayed: false, undone };
}
