import { UserError } from '../../core/errors.js';
import { planChanges } from '../../core/plan-changes.js';
import { EMPTIED } from '../../core/refresh/state.js';
import { refuse } from '../../core/run/refusals.js';
import type { RunState } from '../../core/run/state.js';
import { holds } from '../../host/git/combine.js';
import { Git } from '../../host/git/command.js';
import { branchTip, isCheckedOut } from '../../host/git/repository.js';
import { withResolver } from '../../host/project/resolver.js';
import { planOf } from '../../host/runs/record.js';
import { standingOfRun, standingsOf } from '../../host/runs/standings.js';
import { savePlan } from '../../host/runs/store.js';
import { targetOf } from '../../host/runs/target.js';
import { say } from '../output.js';
import { adopt, asAdopted } from './adopt.js';
import type { Link } from './link.js';
import type { LocatedRun } from './locate.js';
import { refuseOtherBase, refuseRunOfOtherHome } from './refusals.js';
import { handOver, lookUntil, send } from './requests.js';
import { admitResume, refreeze, sayWhatIsTakenUp } from './resume.js';
import { shellEnv } from './shell.js';
import type { Admission } from './start.js';

/** There is nothing to do, for this reason. */
export interface Needless {
  reason: string;
}

export function refuseUnrefreshable({ state, recordOnly }: LocatedRun): void {
  if (!state.refresh || recordOnly) refuse(state, { type: 'refresh' });
}

/** A story that was reverted, or whose branch has been deleted, is given up, and is left out too. */
export async function unmergedAmong(runs: LocatedRun[]): Promise<LocatedRun[]> {
  const unmerged: LocatedRun[] = [];
  const kinds = await standingsOf(runs.map(({ state }) => state));
  for (const run of runs) {
    const { id, refresh, completed, where, branch } = run.state;
    const isSettled = kinds.get(id) === 'merged' || kinds.get(id) === 'reverted';
    const isOpen = completed && !isSettled && (await branchTip(where.top, branch));
    if (refresh || isOpen) unmerged.push(run);
  }
  return unmerged;
}

/** Decides what `refresh ID` does: nothing, start one, resume one or follow one. */
export async function admitRefresh(found: LocatedRun, base: string | undefined): Promise<Admission | Needless> {
  refuseUnrefreshable(found);
  if (found.state.refresh) {
    refuseOtherBase(found.state, base);
    return found.state.hold ? admitResume(found, {}) : { begin: (link) => handOver(link, found.state) };
  }
  // Before its story is read, which may be gone by now.
  const merged = { reason: `${found.state.id} is merged, so it needs no refresh.` };
  if (!base && (await standingOfRun(found.state)) === 'merged') return merged;
  if (found.recordOnly) await refuseRunOfOtherHome(found.state);
  const run = found.recordOnly ? { ...found, state: asAdopted(found) } : found;
  const state = { ...run.state, baseRef: base ?? run.state.baseRef };
  const { id, branch, baseRef, where } = state;

  const old = await planOf(found.state);
  const refrozen = await refreeze(run, undefined, old);
  const target = await targetOf(state, refrozen.plan);
  if (target.kind === 'merged') return merged;
  if (target.kind === 'blocked') throw new UserError(target.problem);
  const tip = await branchTip(where.top, branch);
  if (!tip)
    throw new UserError(`The branch ${branch} is gone, and ${baseRef} does not hold its work.`, {
      next: `Pull if it was merged. Otherwise \`git branch ${branch} ${state.delivered?.slice(0, 12)}\` brings it back.`,
    });
  if (target.commit === state.base && tip === state.delivered && baseRef === run.state.baseRef)
    return { reason: `${id} is up to date with ${baseRef}.${await whyItMayNotHaveMoved(state)}` };
  if (state.emptied?.tip === tip && state.emptied.to === target.commit)
    return { reason: `${id} has been tried on ${baseRef} as it now is. ${EMPTIED}` };
  if (await isCheckedOut(where.top, branch))
    throw new UserError(`${branch} is checked out, so it cannot be moved.`, {
      next: 'Switch to another branch, and try again.',
    });
  if (old && planChanges(old, refrozen.plan).rework)
    throw new UserError(`The story ${id} now asks for other work than what was delivered.`, {
      next: `\`storyrun reopen ${id} --note TEXT\` has that done. To refresh it as it is, undo the edit.`,
    });

  const plan = await withResolver(run.project, refrozen.plan);
  return {
    async begin(link) {
      await link.start();
      say(`Refreshing ${id} onto ${baseRef}`, 'bold');
      sayWhatIsTakenUp(link, state, refrozen);
      const digest = await savePlan(where.dir, plan);
      const own = found.recordOnly ? await adopt({ ...run.state, plan: digest }) : run.state;
      return send(link, own, { type: 'refresh', plan: digest, baseRef }, shellEnv());
    },
  };
}

async function whyItMayNotHaveMoved({ where, baseRef, base }: RunState): Promise<string> {
  if (base.startsWith(baseRef)) return ' That is a commit: `--base BRANCH` moves it onto a branch.';
  const git = Git.at(where.top);
  const upstream = await git.commitAt(`${baseRef}@{upstream}`);
  return upstream && !(await holds(git, baseRef, upstream)) ? ` ${baseRef} is behind its remote: pull it first.` : '';
}

export async function abortRefresh(link: Link, { state, recordOnly }: LocatedRun): Promise<RunState> {
  refuse({ ...state, refresh: recordOnly ? undefined : state.refresh }, { type: 'abort-refresh' });
  await send(link, state, { type: 'abort-refresh' }, shellEnv());
  return lookUntil(state, ({ completed }) => completed);
}
