import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { dependsOn } from '../gates/trials/depends-on.js';
import { pathsOf, type Change } from '../platform/git/change.js';
import { cleanPattern } from '../platform/files/patterns.js';
import { stageNamed, type Stage } from '../project/pipelines/schema.js';
import { scopeOf, straysOf, type Stray } from '../project/stories/scope.js';
import { maskFile } from '../run/folder/secrets.js';
import { stepName } from '../run/folder/store.js';
import type { Outcome } from '../run/state/events.js';
import type { StrayRecord } from '../run/state/records.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { ensureWorktree } from '../run/steps/worktree.js';
import { activeWriters } from '../run/transitions/schedule.js';
import { decideStrays, isWorthTrying, neededAmong, type StrayDecision } from './stray-edits.js';

/** Returns the tree that the current stage started from. */
const startOf = ({ state }: Pick<StepContext, 'state'>): string => state.stageStart ?? state.parent;

export async function editsOf(
  context: StepContext,
  stage: Stage,
  tree: string,
): Promise<{ changes: Change[]; strays: Stray[] }> {
  const { workspace, state, plan } = context;
  const [changes, whole] = [
    await workspace.changes(startOf(context), tree),
    await workspace.changes(state.parent, tree),
  ];
  return { changes, strays: straysOf(scopeOf(plan, state.widenings), stage, changes, whole) };
}

export async function confine(context: StepContext, step: StepOf<'confine'>): Promise<Outcome> {
  const { workspace, state, plan } = context;
  await ensureWorktree(context);
  const tree = state.tree ?? state.parent;
  const { strays } = await editsOf(context, stageNamed(plan.pipeline, step.stage), tree);
  const alwaysUndone = pathsOf(strays.filter((stray) => !isWorthTrying(stray)));
  const without = (paths: string[]): Promise<string> =>
    workspace.withPathsFrom(tree, startOf(context), [...alwaysUndone, ...paths]);

  const claims = (step.notes.needed_edits ?? []).map(({ paths, test }) => ({
    paths: paths.map(cleanPattern),
    test: cleanPattern(test),
  }));
  const needed = await neededAmong(
    pathsOf(strays.filter((stray) => isWorthTrying(stray) && !step.undoAll)),
    claims,
    async (paths, dropped, test) => {
      const [withEdits, withoutEdits] = [await without(dropped), await without([...dropped, ...paths])];
      return dependsOn(context, {
        label: `${withEdits} ${withoutEdits}`,
        withEdits,
        withoutEdits,
        base: context.state.base,
        test,
      });
    },
  );

  const decisions = decideStrays(strays, needed, scopeOf(plan, state.widenings), activeWriters(state, plan));
  const records = await recordStrays(context, step, { from: startOf(context), tree }, decisions);
  const confined = await without(decisions.flatMap(({ outcome, paths }) => (outcome === 'kept' ? [] : paths)));
  await workspace.restore(confined);
  return { type: 'confined', tree: confined, strays: records };
}

/** Keeps each edit as a patch in the record, so that undoing it loses nothing. */
export async function recordStrays(
  context: StepContext,
  { id, stage }: { id: number; stage: string },
  { from, tree }: { from: string; tree: string },
  decisions: StrayDecision[],
): Promise<StrayRecord[]> {
  const { where, attempt } = context.state;
  const records: StrayRecord[] = [];
  await mkdir(join(where.record, 'patches'), { recursive: true });
  for (const decision of decisions) {
    const patch = join(where.record, 'patches', `${stepName(id)}-${stage}-${records.length + 1}.patch`);
    await context.workspace.writeDiff(from, tree, patch, { paths: decision.paths, binary: true });
    await maskFile(context.mask, patch);
    records.push({ ...decision, stage, attempt, tree, patch });
  }
  return records;
}

export async function putBack(context: StepContext, { onto, edits }: StepOf<'put-back'>): Promise<Outcome> {
  await ensureWorktree(context);
  let tree = onto ?? context.state.tree ?? context.state.parent;
  for (const edit of edits) tree = await context.workspace.withPathsFrom(tree, edit.tree, edit.paths);
  await context.workspace.restore(tree);
  return { type: 'put-back', tree };
}
