import { mergeEdits } from '../platform/git/workspace/merge-edits.js';
import { rulesOf, scopeOf } from '../project/stories/scope.js';
import type { Joined } from '../run/state/events.js';
import type { BesideStage } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { positionOf } from '../run/transitions/schedule.js';
import { editsOf, recordStrays } from './check-stray-edits.js';
import type { StrayDecision } from './stray-edits.js';

const IN_CONFLICT = 'the same lines were changed in the worktree while the stage worked in a tree of its own.';

/**
 * Brings the edits of a stage that worked beside another into the worktree. One that conflicts is kept as a patch, and
 * goes back to the stage if the file is its own.
 */
export async function joinEdits(context: StepContext, step: StepOf<'join'>): Promise<Joined> {
  const { workspace, state, plan } = context;
  const { start, tree: theirs } = state.beside as BesideStage;
  await ensureWorktree(context);
  const { tree, conflicts } = await mergeEdits(workspace, { since: start, ours: state.tree ?? start, theirs });
  // A new plan may have dropped the stage. The scope gate then judges its edits.
  const stage = plan.pipeline.stages.find(({ name }) => name === step.stage);
  const rules = rulesOf(scopeOf(plan, state.widenings));
  const runsAgain = (step.then ?? 0) <= positionOf(plan, step.stage);
  const own = conflicts.filter((path) => stage && runsAgain && rules.owns(stage, path) && !rules.restrictionOf(path));
  const decisions: StrayDecision[] = [
    { paths: own, outcome: 'handed-over', owner: step.stage, reason: IN_CONFLICT },
    { paths: conflicts.filter((path) => !own.includes(path)), outcome: 'undone', reason: IN_CONFLICT },
  ];
  const left = decisions.filter(({ paths }) => paths.length > 0);
  const strays = left.length > 0 ? await recordStrays(context, step, { from: start, tree: theirs }, left) : [];
  const [edits] = await Promise.all([
    stage && editsOf(context, stage, tree),
    tree !== state.tree && workspace.restore(tree),
  ]);
  return { type: 'joined', tree, strayed: Boolean(edits?.strays.length), strays };
}
