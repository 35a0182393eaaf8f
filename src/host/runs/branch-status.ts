import type { RunState } from '../../core/run/state.js';
import { readReceipt } from '../pulls/files.js';
import { planOf } from './record.js';
import type { Staleness } from './target.js';

/** What has become of a run's branch since it was delivered. */
export interface BranchStatus {
  stale: boolean;
  stale_dependencies: Staleness[];
  pull_request: { url: string | null; problem: string | null } | null;
}

/** Git is asked only about a completed story with unmerged dependencies, and a question that fails is a no. */
export async function branchStatusOf(state: RunState): Promise<BranchStatus> {
  const plan = state.completed && state.dependencies?.some(({ merged }) => !merged) && (await planOf(state));
  const stale = plan ? await (await import('./target.js')).stalenessOf(state, plan.config).catch(() => []) : [];
  const receipt = state.delivered ? await readReceipt(state) : undefined;
  return {
    stale: stale.length > 0,
    stale_dependencies: stale,
    pull_request: receipt ? { url: receipt.url, problem: receipt.problem } : null,
  };
}

/** What the person has to do about the branch, if anything. */
export function remarkOnBranch(id: string, { stale_dependencies, pull_request }: BranchStatus): string {
  const changes = stale_dependencies.map(
    (one) => `${one.id} ${one.change === 'merged' ? 'was merged' : 'has changed'}`,
  );
  return [
    changes.length > 0 && `Stale: ${changes.join(', ')}. \`storyrun refresh ${id} --stack\` brings it up to date.`,
    pull_request?.problem && `Its pull request failed: ${pull_request.problem}`,
  ]
    .filter(Boolean)
    .join(' ');
}
