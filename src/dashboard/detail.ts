import type { Sprint } from '../core/build/state.js';
import { ATTENTION } from '../core/report/attention.js';
import { assembleReport } from '../core/report/report.js';
import type { RunState } from '../core/run/state.js';
import { adviceFor, holdOf } from '../core/run/status.js';
import { timelineOf } from '../core/run/timeline.js';
import type { Home } from '../host/home.js';
import { planOf, readEntries, type Entry } from '../host/runs/record.js';
import { runningEngine } from '../worker/engine.js';
import type { RunDetail, RunRow, SprintView } from './api.js';
import type { PoolRun } from './pool.js';
import { rowsOf } from './row.js';
import { screenshotsOf } from './screenshots.js';

async function sprintView(state: RunState, sprint: Sprint, entries: Entry[]): Promise<SprintView> {
  const { number, title, status, contract, criteria } = sprint;
  const attempts = sprint.attempts.map(async ({ number: attempt, start, checks, result }) => ({
    ...{ number: attempt, start, checks, result },
    screenshots: await screenshotsOf(state, entries, { sprint: number, attempt }),
  }));
  return {
    ...{ number, title, status },
    objective: contract?.objective ?? null,
    criteria: contract?.criteria ?? criteria,
    attempts: await Promise.all(attempts),
  };
}

export async function detailOf(state: RunState, home: Home, pool?: PoolRun[]): Promise<RunDetail> {
  const [plan, entries] = await Promise.all([planOf(state), readEntries(state.where.record)]);
  const report = plan && assembleReport({ state, plan, changes: [], summaries: [], finishedAt: state.updatedAt });
  const hold = holdOf(state);
  const { build } = state;
  const [row] = await rowsOf([state], home, runningEngine(home), pool);
  return {
    ...(row as RunRow),
    description: build?.spec?.description ?? plan?.build?.goal ?? report?.description ?? null,
    root: state.where.root,
    branch: state.kind === 'errand' ? null : state.branch,
    startedAt: state.startedAt,
    hold: hold && { details: hold.details ?? [], cure: hold.cure ?? null, advice: adviceFor(state, hold) },
    timeline: timelineOf(state, entries),
    gates: state.proof?.gates ?? [],
    attention: report?.attention.map(({ kind, message }) => ({ title: ATTENTION[kind], message })) ?? [],
    report: report ?? null,
    patterns: state.analysis?.patterns ?? [],
    build: build
      ? {
          passScore: plan?.build?.settings.pass_score ?? null,
          sprints: await Promise.all(build.sprints.map((sprint) => sprintView(state, sprint, entries))),
        }
      : null,
  };
}
