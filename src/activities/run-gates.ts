import { recordScreenshots } from '../run/folder/screenshots.js';
import { basename, posix } from 'node:path';
import type { Cover } from '../agents/outputs/schemas.js';
import { runBaseline } from '../gates/baseline/baseline.js';
import { makeCandidate, type Candidate } from '../gates/commit/candidate.js';
import { judgeCommit } from '../gates/run.js';
import { parseJson } from '../platform/json.js';
import { commitMessage } from '../project/commits/message.js';
import { needsFailingTest } from '../project/pipelines/schema.js';
import { markersLeft } from '../refresh/markers.js';
import type { Report } from '../reporting/report/schema.js';
import type { Outcome } from '../run/state/events.js';
import { startOfWork } from '../run/state/refresh.js';
import { roundUnderWay } from '../run/state/rounds.js';
import { messageOfWork } from '../run/steps/commit-message.js';
import type { StepContext } from '../run/steps/context.js';
import { examineDelivery } from '../run/steps/left-out.js';
import { proveCandidate } from '../run/steps/prove.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { activeWriters } from '../run/transitions/schedule.js';

export async function baseline(context: StepContext): Promise<Outcome> {
  const { base, allowRed } = context.state;
  const settings = { allowRed, commitMessage: commitMessage(context.plan) };
  return { type: 'baselined', baseline: await runBaseline(context, base, settings) };
}

export async function candidate(context: StepContext): Promise<Outcome> {
  const { state, plan, workspace } = context;
  await ensureWorktree(context);
  const { commit, signing, gate } = await commitWork(context);
  // A commit hook may have changed files, and the judges must read what is delivered.
  const tree = await workspace.treeOf(commit);
  if (tree !== state.tree) await workspace.restore(tree);

  const { carried = [], conflicts = [] } = state.refresh?.move ?? {};
  const spared = new Set([...carried, ...conflicts.map(({ path }) => path)]);
  const own = (await workspace.changes(state.parent, commit)).filter(({ path }) => !spared.has(path));
  const byPerson = state.widenings.flatMap(({ path, by }) => (by === 'person' ? path : []));
  // A reviewer's question, or a request that is rightly declined, changes nothing. The verifier judges that.
  const since = roundUnderWay(state) ? state.base : startOfWork(state);
  const gates = judgeCommit({
    changes: await workspace.changes(since, commit),
    isReopened: since !== state.base,
    ownChanges: own,
    plan,
    widenings: state.widenings,
    hooks: gate,
    leaks: await workspace.leaks(context.mask, state.parent, commit),
    delivery: await examineDelivery(context, commit, new Set([...spared, ...byPerson])),
  });
  return {
    type: 'candidate-made',
    candidate: { commit, signing, gates },
    tree,
    markers: await markersLeft(context, tree),
  };
}

async function commitWork(context: StepContext): Promise<Candidate> {
  const { tree, parent, refresh } = context.state;
  if (tree && tree !== (await context.workspace.treeOf(parent)))
    return makeCandidate(context, {
      tree,
      parent,
      message: (await messageOfWork(context)) + (refresh?.move?.folded ?? ''),
    });
  const summary = 'There was nothing to commit.';
  return { commit: parent, signing: 'off', gate: { gate: 'commit', status: 'green', summary, evidence: [] } };
}

/**
 * Marks the criteria that the base already meets as `preserves`. That happens when a story was merged while it was
 * reopened, and then refreshed.
 */
async function coversOnBase({ state, plan, config, workspace }: StepContext): Promise<Cover[]> {
  const { id, base, covers, refresh, refreshes } = state;
  const file = posix.join(config.history_dir, id, 'report.json');
  const text = (refresh || refreshes) && (await workspace.readFile(base, file));
  const met = text ? (parseJson(String(text)) as Partial<Report> | undefined)?.criteria : undefined;
  const isMet = ({ criterion }: Cover): boolean =>
    Boolean(met?.some((one) => one.text === plan.story.acceptance_criteria[criterion - 1]));
  return covers.map((cover) => (cover.files && isMet(cover) ? { ...cover, preserves: true } : cover));
}

export async function gates(context: StepContext): Promise<Outcome> {
  const { state, plan } = context;
  const proof = await proveCandidate(context, {
    gates: Object.keys(plan.pipeline.gates),
    covers: await coversOnBase(context),
    criteria: plan.story.acceptance_criteria.length,
    checks: plan.story.checks,
    app: plan.story.app,
    removesTests: plan.story.removes_tests ?? [],
    opensSource: activeWriters(state, plan).some(({ writes }) => writes.includes('source')),
    noFailingTest: plan.story.no_failing_test,
    needsFailingTest: needsFailingTest(plan.pipeline, state),
  });
  const checks =
    proof.checks && (await recordScreenshots(state.where.record, basename(context.step.dir), proof.checks));
  return { type: 'gated', proof: { ...proof, checks } };
}
