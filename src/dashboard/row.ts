import { workflowUrl, type Engine } from '../engine/running.js';
import type { Home } from '../platform/home.js';
import { oneLine } from '../platform/text.js';
import type { PoolRun } from '../pool/client/states.js';
import {
  branchStatusesOf,
  nextCommandWith,
  nextStepOf,
  remarkOnBranch,
  type BranchStatus,
} from '../run/branch/branch-status.js';
import { readLive, type Live } from '../run/folder/record.js';
import type { Sprint } from '../run/state/build.js';
import { costOf } from '../run/state/cost.js';
import { needsPerson } from '../run/state/needs.js';
import type { RunState } from '../run/state/state.js';
import { holdOf, shouldMove, stageOf, statusOf } from '../run/state/status.js';
import { timeLeft } from '../run/view/estimates.js';
import type { RunRow } from './api.js';
import { folderOf } from './projects.js';
import { concernOf } from './review.js';

/**
 * A running step updates its live file every second. Unlike `status`, the dashboard cannot ask Temporal why it has
 * stopped doing so.
 */
const QUIET_MS = 30_000;

const SPRINTS: Record<Sprint['status'], RunRow['progress'][number]['state']> = {
  planned: 'later',
  'under-way': 'now',
  passed: 'done',
  failed: 'failed',
};

function progressOf(state: RunState): RunRow['progress'] {
  const { build, usual, completed, stage } = state;
  if (build) return build.sprints.map(({ title, status }) => ({ name: title, state: SPRINTS[status] }));
  if (!usual || state.kind !== 'story') return [];
  const names = [...usual.way.writers, 'gates', ...usual.way.readers];
  const places = [stageOf(state), stage].map((name) => names.indexOf(name ?? ''));
  const now = completed ? Infinity : (places.find((at) => at >= 0) ?? -1);
  const { beside } = state;
  return names.map((name, at) => {
    if (name === beside?.stage) return { name, state: beside.ended ? 'done' : 'now' };
    return { name, state: at < now ? 'done' : at === now ? 'now' : 'later' };
  });
}

async function liveOf({ steps, where }: RunState): Promise<Live | undefined> {
  const live = steps.length > 0 ? await readLive(where.record).catch(() => undefined) : undefined;
  return steps.some(({ id }) => id === live?.step) ? live : undefined;
}

/** The URL came from a tracker, so only an http or https one becomes a link. */
function pullRequestOf({ pull_request }: BranchStatus): RunRow['pullRequest'] {
  const url = pull_request?.url ?? '';
  const [, number] = /\/(\d+)$/.exec(url) ?? [];
  return /^https?:\/\//.test(url) ? { url, label: number ? `PR #${number}` : 'Pull request' } : null;
}

function outcomeOf(state: RunState, { merged, stale, conflicts, since_delivery }: BranchStatus): RunRow['outcome'] {
  if (merged) return 'merged';
  if (since_delivery === 'reverted') return 'reverted';
  if (since_delivery === 'deleted') return 'branch gone';
  if (stale) return 'stale';
  if (conflicts.length > 0) return 'conflicts';
  const { build } = state;
  const hasFailed = build?.phase === 'exhausted' || build?.sprints.some(({ status }) => status === 'failed');
  return hasFailed && statusOf(state) === 'cancelled' ? 'failed' : null;
}

async function rowOf(state: RunState, branch: BranchStatus, engine: Engine | null, remote?: PoolRun): Promise<RunRow> {
  const { id, kind, attempt, workflowId, updatedAt } = state;
  const hold = holdOf(state);
  const folder = folderOf(state);
  const live = await liveOf(state);
  const isQuiet = !remote && state.steps.length > 0 && Date.now() - Math.max(updatedAt, live?.at ?? 0) > QUIET_MS;
  const stalled = !remote && shouldMove(state) && (!engine || isQuiet);
  const needsEngine = stalled && !engine;
  const silence = engine && isQuiet ? `It shows no sign of life. \`storyrun status ${id}\` finds out why.` : null;
  const reason = hold?.message ?? silence ?? (state.hold && `It is stopping: ${state.hold.message}`);
  return {
    ...{ key: workflowId, id, kind, attempt, updatedAt, stalled, needsEngine },
    ...folder,
    project: remote?.key ?? workflowId.split('/')[0] ?? '',
    title: oneLine(state.build?.spec?.title ?? state.title),
    status: statusOf(state),
    stage: stageOf(state),
    progress: progressOf(state),
    doing: live?.action && !stalled ? oneLine(live.action) : remote ? `In the pool, on ${state.pool?.host}` : null,
    needsPerson: needsEngine || needsPerson(state),
    reason: needsEngine ? `The engine is down. ${reason ?? ''}`.trim() : reason,
    resumesAt: hold?.until ?? null,
    flags: live?.warnings ?? [],
    outcome: outcomeOf(state, branch),
    concern: branch.merged || branch.since_delivery === 'reverted' ? null : await concernOf(state),
    next: state.completed && kind !== 'task' && !folder.moved ? nextStepOf(state, branch) : null,
    branchRemark: remarkOnBranch(state, branch) || null,
    pullRequest: pullRequestOf(branch),
    command: needsEngine ? 'storyrun up' : nextCommandWith(state, branch),
    leftMs: timeLeft(state, live?.activeMs),
    activeMs: state.activeMs + (live?.activeMs ?? 0),
    cost: costOf(state.turns),
    temporalUrl: remote ? remote.temporalUrl : workflowUrl(engine, workflowId),
  };
}

export async function rowsOf(
  states: RunState[],
  home: Home,
  engine: Engine | null,
  pool: PoolRun[] = [],
): Promise<RunRow[]> {
  const branches = await branchStatusesOf(home.dir, states);
  return Promise.all(
    states.map((state, at) =>
      rowOf(
        state,
        branches[at] as BranchStatus,
        engine,
        pool.find((run) => run.state === state),
      ),
    ),
  );
}
