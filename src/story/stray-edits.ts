import type { Stage } from '../project/pipelines/schema.js';
import { RESTRICTIONS, rulesOf, type Scope, type Stray } from '../project/stories/scope.js';
import type { StrayRecord } from '../run/state/records.js';

export type StrayDecision = Pick<StrayRecord, 'paths' | 'outcome' | 'reason' | 'owner'>;

/** An edit to storyrun's own files is always undone, so no suite is run to see whether the work needs it. */
export const isWorthTrying = ({ ground }: Stray): boolean => ground !== 'harness';

/** Decides what happens to each edit that a stage was not allowed to make. Edits with the same decision are grouped. */
export function decideStrays(strays: Stray[], needed: string[], scope: Scope, writers: Stage[]): StrayDecision[] {
  const rules = rulesOf(scope);
  const decisions = new Map<string, StrayDecision>();
  for (const stray of strays) {
    const owner = writers.find((stage) => rules.owns(stage, stray.path))?.name;
    const decision = decideStray(stray, needed.includes(stray.path), owner);
    // The verifier opens paths one by one, so each referred edit can come back on its own.
    const key = JSON.stringify([decision, decision.outcome === 'referred' && stray.path]);
    if (!decisions.has(key)) decisions.set(key, { ...decision, paths: [] });
    decisions.get(key)?.paths.push(stray.path);
  }
  return [...decisions.values()];
}

function decideStray({ ground }: Stray, isNeeded: boolean, owner: string | undefined): Omit<StrayDecision, 'paths'> {
  if (ground === 'harness') return { outcome: 'undone', reason: `it is ${RESTRICTIONS.harness}.` };
  const what =
    ground === 'expectation'
      ? 'an existing test'
      : ground === 'area'
        ? "outside the stage's area"
        : RESTRICTIONS[ground];
  if (!isNeeded) return { outcome: 'undone', reason: `it is ${what}, and the work does not depend on the edit.` };
  const reason = `it is ${what}, and the work depends on the edit.`;
  if (ground === 'expectation') return { outcome: 'kept', reason };
  return ground === 'area' && owner ? { outcome: 'handed-over', reason, owner } : { outcome: 'referred', reason };
}

/** Once the scope has opened a referred edit, the stage that must make it in place of its author, if any. */
export function ownerInstead(scope: Scope, author: Stage, path: string, writers: Stage[]): Stage | undefined {
  const rules = rulesOf(scope);
  const isExpectation = rules.areaOf(path) === 'tests' && author.writes.includes('source');
  return rules.owns(author, path) || isExpectation ? undefined : writers.find((stage) => rules.owns(stage, path));
}

/** Asks whether the work, with the `dropped` edits undone already, depends on the edits to `paths`. */
type DependsOn = (paths: string[], dropped: string[], test?: string) => Promise<boolean>;

/**
 * Returns the edits that the work depends on. Those for which the stage named a test are tried first. The rest are
 * tried as one set, which is halved only while the work depends on it.
 */
export async function neededAmong(
  paths: string[],
  claims: { paths: string[]; test: string }[],
  dependsOn: DependsOn,
): Promise<string[]> {
  const needed: string[] = [];
  const dropped: string[] = [];
  const open = (path: string): boolean => !needed.includes(path) && !dropped.includes(path);
  async function bisect(set: string[], test?: string): Promise<void> {
    if (set.length === 0) return;
    if (!(await dependsOn(set, [...dropped], test))) return void dropped.push(...set);
    if (set.length === 1) return void needed.push(...set);
    const half = Math.ceil(set.length / 2);
    await bisect(set.slice(0, half), test);
    await bisect(set.slice(half), test);
  }
  for (const claim of claims)
    await bisect(
      paths.filter((path) => open(path) && claim.paths.includes(path)),
      claim.test,
    );
  await bisect(paths.filter(open));
  return needed;
}
