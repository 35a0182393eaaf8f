// A referred edit is one that the work needs, in a path that the story may not change. It is undone, and restored if
// the scope is widened.
import type { Verdict } from '../agents/outputs/schemas.js';
import type { Plan } from '../project/plan/plan.js';
import { rulesOf, scopeOf } from '../project/stories/scope.js';
import type { StrayRecord } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import { activeWriters, doFirst, goOnFrom, positionOf } from '../run/transitions/schedule.js';
import type { Retry } from './route.js';
import { ownerInstead } from './stray-edits.js';

export const referredEdits = (state: RunState, attempt: number): StrayRecord[] =>
  state.strays.filter((stray) => stray.outcome === 'referred' && stray.attempt === attempt);

/**
 * Returns the referred edits that the scope now allows. A file that a person has changed is allowed too, but their
 * version is kept.
 */
export function openedEdits(state: RunState, plan: Plan, attempt: number): StrayRecord[] {
  const { restrictionOf } = rulesOf(scopeOf(plan, state.widenings));
  const theirs = state.widenings.filter(({ by }) => by === 'person').map(({ path }) => path);
  return referredEdits(state, attempt).filter(({ paths }) =>
    paths.every((path) => !restrictionOf(path) && !theirs.includes(path)),
  );
}

/**
 * Puts the edits back, and goes on at the first of `stages`, or has the work judged again. A wider scope does not let a
 * tester write the source that it checks: such an edit goes to its owner.
 */
export function restoreEdits(state: RunState, plan: Plan, opened: StrayRecord[], stages: string[] = []): void {
  const scope = scopeOf(plan, state.widenings);
  for (const stray of opened) {
    const author = plan.pipeline.stages.find(({ name }) => name === stray.stage);
    const owner = author && ownerInstead(scope, author, stray.paths[0] ?? '', activeWriters(state, plan));
    Object.assign(stray, owner ? { outcome: 'handed-over', owner: owner.name } : { outcome: 'put-back' });
  }
  const due = [...stages, ...opened.flatMap(({ owner }) => owner ?? [])];
  delete state.due;
  goOnFrom(state, plan, Math.min(Infinity, ...due.map((stage) => positionOf(plan, stage))));
  const edits = opened.filter(({ outcome }) => outcome === 'put-back').map(({ tree, paths }) => ({ tree, paths }));
  if (edits.length > 0) doFirst(state, { kind: 'put-back', edits });
}

/** The plan was too narrow, which is no fault of the work: no retry is spent, and the edits that were undone come back. */
export function continueWithWiderScope(state: RunState, verdict: Verdict, next: Retry, plan: Plan): void {
  const opened = openedEdits(state, plan, state.attempt);
  const hasMore = opened.length === 0 || Boolean(verdict.issues?.length);
  if (hasMore) state.guidance = { stage: next.stage, issues: next.issues };
  restoreEdits(state, plan, opened, hasMore ? [next.stage] : []);
}
