import { copyFile, mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { CheckResult, Contract } from '../agents/outputs/build.js';
import type { GateSettings } from '../gates/context.js';
import type { Plan } from '../project/plan/plan.js';
import { redGates } from '../gates/proof.js';
import { BUILD_GATES } from '../gates/run.js';
import { commitOf } from '../gates/trees/clone.js';
import { readTextIfExists, writeText } from '../platform/files/files.js';
import { pathMatcher } from '../platform/files/patterns.js';
import { pathsOf } from '../platform/git/change.js';
import { FORMATTER_SETTINGS, withFormatterMarks } from '../platform/markdown/formatter-marks.js';
import { choreMessage, commitMessage } from '../project/commits/message.js';
import { isWriter, stageNamed } from '../project/pipelines/schema.js';
import { maskFile } from '../run/folder/secrets.js';
import { acceptedOutputs } from '../run/folder/turn-files.js';
import { sideBranchOf, sprintOf, type BuildState, type Sprint } from '../run/state/build.js';
import type { Outcome } from '../run/state/events.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { proveCandidate } from '../run/steps/prove.js';
import { publishAside, unfitForBranch } from '../run/steps/save.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { withoutMachinePaths } from '../run/view/portable.js';
import { runAppChecks } from '../gates/app/index.js';
import { sprintDocuments } from './documents.js';
import { bringsFirstSuite } from './plan.js';
import { partsOf } from './transitions.js';

async function recordFolder({ state, plan }: Pick<StepContext, 'state' | 'plan'>): Promise<string> {
  const folder = join(state.where.record, 'sprints', `sprint-${partsOf(state, plan).sprint.number}`);
  await mkdir(folder, { recursive: true });
  return folder;
}

async function lastSummary({ state, plan }: Pick<StepContext, 'state' | 'plan'>): Promise<string> {
  const last = acceptedOutputs(state).findLast(({ stage }) => isWriter(stageNamed(plan.pipeline, stage)));
  return (last && (await readTextIfExists(join(last.dir, 'summary.md')))) ?? '';
}

/**
 * Returns a copy of `commit` without the sprints' documents and commit messages, for the checks and the running
 * app. What those print reaches judges who must not see the documents, and a check that searches the project would find
 * its own text in the contract.
 */
export function withoutSprintDocuments(
  context: StepContext,
  commit: string,
  label = 'without-papers',
): Promise<string> {
  const { workspace } = context;
  const { build, settings } = partsOf(context.state, context.plan);
  return commitOf(context, label, build.origin, async () => {
    const documents = pathsOf(await workspace.changes(build.origin, commit)).filter(
      pathMatcher([settings.sprints_dir]),
    );
    return workspace.withPathsFrom(commit, build.origin, documents);
  });
}

/**
 * Says which of the contract's checks pass on the sprint's start. A setup or an app that fails there fails the checks.
 * A failing browser check waits out its whole time, so what an earlier attempt found is used again.
 */
async function checkStart(
  context: StepContext,
  { number, attempts }: Sprint,
  { app, checks }: Contract,
): Promise<{ passed: boolean[]; environment?: string }> {
  const { base } = context.state;
  const known = attempts
    .filter((attempt) => attempt.base === base)
    .map((attempt) => attempt.checks.flatMap(({ passedBefore }) => passedBefore ?? []))
    .find((passed) => passed.length > 0);
  if (known) return { passed: known };
  const { results, environment } = await runAppChecks(context, {
    label: 'sprint-start',
    note: `Running the checks of sprint ${number} on its start, where they should fail`,
    commit: await withoutSprintDocuments(context, base, 'start-without-documents'),
    app,
    checks,
  });
  return { passed: results.map(({ passed }) => passed), environment };
}

/** What the gates ask of the sprint under way. `plan` is the frozen one. */
export function gateSettingsOf(plan: Plan, build: BuildState): Omit<GateSettings, 'allowRed'> {
  const contract = sprintOf(build)?.contract;
  return {
    gates: BUILD_GATES,
    covers: [],
    removesTests: contract?.removes_tests ?? [],
    waiverName: 'the contract',
    noFailingTest: contract?.no_failing_test,
    opensSource: true,
    isLenient: build.isLenient,
    firstSuite: bringsFirstSuite(plan, build),
  };
}

/** Runs the gates, the checks of this sprint's contract, and the checks of every sprint that has passed. */
export async function check(context: StepContext): Promise<Outcome> {
  const { candidate } = context.state;
  const { build, sprint, attempt } = partsOf(context.state, context.plan);
  if (!candidate) throw new Error('The checks are due, but the change has not been committed.');
  const folder = await recordFolder(context);
  await writeText(join(folder, `summary-${attempt.number}.md`), await lastSummary(context), { fsync: false });

  const proof = await proveCandidate(context, gateSettingsOf(context.frozenPlan, build));
  const commit = await withoutSprintDocuments(context, candidate.commit);
  let { environment } = proof;
  const checks: CheckResult[] = [];
  for (const { number, contract } of [...build.sprints.filter(({ status }) => status === 'passed'), sprint]) {
    if (!contract || environment) continue;
    const ran = await runAppChecks(context, {
      label: `sprint-${number}`,
      note: `Running the checks of sprint ${number}`,
      commit,
      app: contract.app,
      checks: contract.checks,
    });
    checks.push(...ran.results.map((result) => ({ sprint: number, ...result })));
    environment = ran.environment;
  }
  if (sprint.contract && !environment && redGates(proof).length === 0 && checks.every(({ passed }) => passed)) {
    const onStart = await checkStart(context, sprint, sprint.contract);
    for (const [at, own] of checks.filter((one) => one.sprint === sprint.number).entries())
      own.passedBefore = onStart.passed[at];
    environment = onStart.environment;
  }
  for (const [at, path] of checks.flatMap(({ screenshots }) => screenshots).entries())
    await copyFile(path, join(folder, `screenshot-${attempt.number}-${at + 1}.png`));
  return { type: 'checked', proof: { ...proof, environment }, checks };
}

/** Goes back to the sprint's start, but for files that a person has edited, and keeps the attempt that is set aside. */
export async function startOver(context: StepContext): Promise<Outcome> {
  const { state, workspace } = context;
  const { attempt } = partsOf(state, context.plan);
  await ensureWorktree(context);
  const patch = join(await recordFolder(context), `attempt-${attempt.number - 1}.patch`);
  const work = state.tree ?? state.parent;
  const tree = await workspace.withPathsFrom(state.parent, work, pathsOf(state.widenings));
  await workspace.writeDiff(tree, work, patch, { binary: true });
  await maskFile(context.mask, patch);
  await workspace.restore(tree);
  return { type: 'started-over', tree };
}

/**
 * Commits the sprint's documents after its code. They go on the build's branch if the sprint passed, and on a side
 * branch if it failed.
 */
export async function closeSprint(context: StepContext, { isLast }: StepOf<'close-sprint'>): Promise<Outcome> {
  const { state, workspace, step } = context;
  const { sprint } = partsOf(state, context.plan);
  await ensureWorktree(context);
  const commit = await step.once('commit', () => commitSprintDocuments(context));
  const hasFailed = sprint.status === 'failed';
  const branch = hasFailed ? sideBranchOf(state.branch, sprint) : state.branch;
  const result = hasFailed
    ? await publishAside(context, commit, branch)
    : await workspace.publish(commit, branch, state.published);
  if (result !== 'published') return { type: 'not-delivered', because: result, branch };

  const head = hasFailed ? state.parent : commit;
  const tree = await workspace.treeOf(head);
  await workspace.restore(tree);
  await workspace.resetHead(head);
  return { type: 'sprint-closed', commit, tree, isLast };
}

/** A person may have edited a failed sprint since its last candidate, and the side branch keeps that too. */
async function codeOf(context: StepContext): Promise<string> {
  const { state, plan, workspace } = context;
  const tested = state.candidate?.commit ?? state.parent;
  const isFailed = partsOf(state, plan).sprint.status === 'failed';
  if (!isFailed || !state.tree) return tested;
  const tree = await workspace.withPathsFrom(state.tree, state.parent, await unfitForBranch(context, state.tree));
  if (tree === (await workspace.treeOf(tested))) return tested;
  return workspace.commitTree(tree, state.parent, commitMessage(plan));
}

async function commitSprintDocuments(context: StepContext): Promise<string> {
  const { state, plan, workspace } = context;
  const { build, sprint, settings } = partsOf(state, plan);
  const portable = withoutMachinePaths(state.where);
  const files: Record<string, string> = {};
  const pathOf = (name: string): string => posix.join(settings.sprints_dir, `sprint-${sprint.number}`, name);
  for (const [name, text] of Object.entries(sprintDocuments(plan.prompts, build, sprint, await lastSummary(context))))
    files[pathOf(name)] = withFormatterMarks(portable(text));
  for (const [name, text] of Object.entries(FORMATTER_SETTINGS)) files[pathOf(name)] = text;
  const code = await codeOf(context);
  const message = choreMessage(
    plan,
    `Add the documents of sprint ${sprint.number}`,
    'They say what was agreed, built and scored. No code changes.',
  );
  return workspace.commitTree(await workspace.withFiles(code, files), code, message);
}
