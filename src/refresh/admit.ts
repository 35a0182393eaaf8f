import { UserError } from '../platform/errors.js';
import { branchTip } from '../platform/git/repository/repository.js';
import { say } from '../platform/terminal/output.js';
import { withResolver } from '../project/plan/resolver.js';
import type { Graph } from '../project/stories/graph.js';
import { describeMerged, whyNoRefresh } from '../run/branch/refusals.js';
import { standingOfRun, standingsOf } from '../run/branch/standings.js';
import { planOf } from '../run/folder/record.js';
import { savePlan } from '../run/folder/store.js';
import type { Link } from '../run/handle/engine-connection.js';
import type { LocatedRun } from '../run/handle/locate.js';
import { handOver, send, waitForState } from '../run/handle/requests.js';
import { shellEnv } from '../run/handle/shell.js';
import { adopt, asAdopted } from '../run/start/adopt.js';
import type { Admission } from '../run/start/options.js';
import { refuseOtherBase, refuseRunOfOtherHome } from '../run/start/refusals.js';
import { admitResume, planForRound, refreeze, sayWhatIsTakenUp } from '../run/start/resume.js';
import type { Round } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import { refuse } from '../run/transitions/refusals.js';
import { wavesOf, withDependants } from './waves.js';

/** Says why a story needs no refresh. */
interface NothingToRefresh {
  reason: string;
}

export function refuseUnrefreshable({ state, recordOnly }: LocatedRun): void {
  if (!state.refresh || recordOnly) refuse(state, { type: 'refresh' });
}

/**
 * Returns the runs that still wait to be merged. A story that was reverted, or whose branch was deleted, counts as
 * given up.
 */
export async function unmergedAmong<Run extends LocatedRun & { tip?: string }>(runs: Run[]): Promise<Run[]> {
  const unmerged: Run[] = [];
  const kinds = await standingsOf(runs.map(({ state }) => state));
  for (const run of runs) {
    const { id, refresh, completed, where, branch } = run.state;
    const isSettled = kinds.get(id) === 'merged' || kinds.get(id) === 'reverted';
    const isOpen = completed && !isSettled && (run.state.pool ? run.tip : await branchTip(where.top, branch));
    if (refresh || isOpen) unmerged.push(run);
  }
  return unmerged;
}

/**
 * Groups the chosen stories in the order to refresh them. With `stack`, the `known` stories that are built on them are
 * included.
 */
export function wavesAmong(
  known: LocatedRun[],
  chosen: LocatedRun[],
  { stack, detach }: { stack?: boolean; detach?: boolean },
): { waves: string[][]; needs: Graph } {
  const needs: Graph = new Map(known.map(({ state }) => [state.id, (state.dependencies ?? []).map(({ id }) => id)]));
  const ids = chosen.map(({ state }) => state.id);
  const waves = wavesOf(stack ? withDependants(ids, needs) : [...new Set(ids)], needs);
  if (!detach || waves.length <= 1) return { waves, needs };
  throw new UserError('Some of these stories have to wait for others, which --detach cannot do.', {
    next: 'Leave --detach out. If you stop following, the same command goes on where it was.',
  });
}

/** Decides what `refresh ID` does: nothing, start one, resume one or follow one. */
export async function admitRefresh(
  found: LocatedRun,
  base: string | undefined,
  round?: Round,
): Promise<Admission | NothingToRefresh> {
  refuseUnrefreshable(found);
  if (found.state.refresh) {
    refuseOtherBase(found.state, base);
    return found.state.hold ? admitResume(found, {}) : { begin: (link) => handOver(link, found.state) };
  }
  // This is checked before the story's file is read, because a merged story's file may be gone.
  if (!base && (await standingOfRun(found.state)) === 'merged') return { reason: describeMerged(found.state) };
  if (found.recordOnly) await refuseRunOfOtherHome(found.state);
  const run = found.recordOnly ? { ...found, state: asAdopted(found) } : found;
  const state = { ...run.state, baseRef: base ?? run.state.baseRef };
  const { id, baseRef, where } = state;

  const old = await planOf(found.state);
  const refrozen = await (round ? planForRound(run) : refreeze(run, undefined, old));
  const reason = await whyNoRefresh(run.state, baseRef, refrozen.plan, old);
  if (reason) return { reason };

  const plan = await withResolver(run.project, refrozen.plan);
  return {
    async begin(link) {
      await link.start();
      say(`Refreshing ${id} onto ${baseRef}`, 'bold');
      sayWhatIsTakenUp(link, state, refrozen);
      const digest = await savePlan(where.dir, plan);
      const own = found.recordOnly ? await adopt({ ...run.state, plan: digest }) : run.state;
      return send(link, own, { type: 'refresh', plan: digest, baseRef, round }, shellEnv());
    },
  };
}

export async function abortRefresh(link: Link, { state, recordOnly }: LocatedRun): Promise<RunState> {
  refuse({ ...state, refresh: recordOnly ? undefined : state.refresh }, { type: 'abort-refresh' });
  await send(link, state, { type: 'abort-refresh' }, shellEnv());
  return waitForState(state, ({ completed }) => completed);
}

export interface RefreshOptions {
  pool?: boolean;
  stack?: boolean;
  all?: boolean;
  base?: string;
  abort?: boolean;
  detach?: boolean;
  wait: boolean;
  json?: boolean;
}
