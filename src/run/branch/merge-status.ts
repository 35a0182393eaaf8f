// Asks git what has become of completed runs' branches.
import { holds, mergeTrees } from '../../platform/git/repository/combine.js';
import { Git } from '../../platform/git/command.js';
import { hasReverts } from '../../platform/git/repository/reverted.js';
import { groupsOf } from '../../platform/lists.js';
import { planOf } from '../folder/record.js';
import type { RunState } from '../state/state.js';
import type { Staleness } from './stale.js';
import { baseNow, standingsOf } from './standings.js';
import { stalenessOf } from './target.js';

export interface MergeStatus {
  /** A commit of the base that contains the story, or null while it is not merged. */
  mergedAt: string | null;
  reverted?: boolean;
  stale: Staleness[];
  /** The files in which the branch conflicts with its base. */
  conflicts?: string[];
  after?: string[];
}

async function staleness(state: RunState): Promise<Staleness[]> {
  const plan = state.dependencies?.some(({ merged }) => !merged) && (await planOf(state));
  return plan ? stalenessOf(state, plan.config).catch(() => []) : [];
}

async function conflictsOf(
  git: Git,
  base: string,
  { kind, branch, delivered, base: builtOn }: RunState,
): Promise<string[]> {
  if (kind !== 'story' || base === builtOn) return [];
  const tip = (await git.commitAt(`refs/heads/${branch}`)) ?? delivered;
  const merged = tip && (await mergeTrees(git, base, tip).catch(() => undefined));
  return Array.isArray(merged) ? merged : [];
}

/** `states` are of one project. What was merged is not looked into again while its base moves forward with no revert. */
export async function mergeStatusesOf(
  states: RunState[],
  earlier: (state: RunState) => MergeStatus | undefined,
): Promise<Map<RunState, MergeStatus>> {
  const statuses = new Map<RunState, MergeStatus>();
  for (const [, own] of groupsOf(states, (state) => state.baseRef)) {
    const git = Git.at((own[0] as RunState).where.top);
    const base = await baseNow(own[0] as RunState);
    const open: RunState[] = [];
    for (const [was, alike] of groupsOf(own, (state) => earlier(state)?.mergedAt ?? '')) {
      if (!base || !was || !(await holds(git, base, was)) || (await hasReverts(git, `${was}..${base}`)))
        open.push(...alike);
      else for (const state of alike) statuses.set(state, { mergedAt: base, stale: [] });
    }
    const kinds = await standingsOf(open);
    for (const state of open) {
      const mergedAt = (kinds.get(state.id) === 'merged' && base) || null;
      const reverted = kinds.get(state.id) === 'reverted';
      const conflicts = base && kinds.get(state.id) === 'completed' ? await conflictsOf(git, base, state) : [];
      const after = [];
      for (const { id, commit, merged } of state.dependencies ?? [])
        if (base && !mergedAt && !merged && !(await holds(git, base, commit))) after.push(id);
      statuses.set(state, { mergedAt, reverted, stale: mergedAt ? [] : await staleness(state), conflicts, after });
    }
  }
  return statuses;
}
