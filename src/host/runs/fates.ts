// Asks git what has become of completed runs' branches.
import type { Staleness } from '../../core/refresh/stale.js';
import type { RunState } from '../../core/run/state.js';
import { groupsOf } from '../../core/lists.js';
import { holds } from '../git/combine.js';
import { Git } from '../git/command.js';
import { planOf } from './record.js';
import { whichAreMerged } from './standings.js';
import { stalenessOf } from './target.js';

export interface Fate {
  /** A commit of its base that has it, or null while it is not merged. */
  mergedAt: string | null;
  stale: Staleness[];
}

async function staleness(state: RunState): Promise<Staleness[]> {
  const plan = state.dependencies?.some(({ merged }) => !merged) && (await planOf(state));
  return plan ? stalenessOf(state, plan.config).catch(() => []) : [];
}

/** `states` are of one project. What was merged stays so while its base only moves forward, and is not looked into again. */
export async function fatesOf(
  states: RunState[],
  earlier: (state: RunState) => Fate | undefined,
): Promise<Map<RunState, Fate>> {
  const fates = new Map<RunState, Fate>();
  for (const [baseRef, own] of groupsOf(states, (state) => state.baseRef)) {
    const git = Git.at((own[0] as RunState).where.top);
    const base = await git.commitAt(baseRef);
    const open: RunState[] = [];
    for (const [was, alike] of groupsOf(own, (state) => earlier(state)?.mergedAt ?? '')) {
      if (!base || !was || !(await holds(git, base, was))) open.push(...alike);
      else for (const state of alike) fates.set(state, { mergedAt: base, stale: [] });
    }
    const merged = await whichAreMerged(open);
    for (const state of open) {
      const mergedAt = (merged.has(state.id) && base) || null;
      fates.set(state, { mergedAt, stale: mergedAt ? [] : await staleness(state) });
    }
  }
  return fates;
}
