import { answeredWarnings } from '../build/documents.js';
import { runningEngine } from '../engine/running.js';
import type { Home } from '../platform/home.js';
import type { PoolRun } from '../pool/client/states.js';
import { assembleReport } from '../reporting/report/report.js';
import { ATTENTION } from '../reporting/report/schema.js';
import { planOf, readEntries, type LogEntry } from '../run/folder/record.js';
import type { Sprint } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import { adviceFor } from '../run/view/advice.js';
import { timelineOf } from '../run/view/timeline.js';
import type { RunDetail, RunRow, SprintView } from './api.js';
import { rowsOf } from './row.js';
import { screenshotsOf } from './screenshots.js';

async function sprintView(state: RunState, sprint: Sprint, entries: LogEntry[]): Promise<SprintView> {
  const { number, title, status, contract, criteria } = sprint;
  const attempts = sprint.attempts.map(async (attempt) => ({
    number: attempt.number,
    start: attempt.start,
    checks: attempt.checks,
    result: attempt.result,
    unproven: attempt.gates.filter((gate) => gate.status === 'unproven'),
    warnings: answeredWarnings(attempt),
    screenshots: await screenshotsOf(state, entries, { sprint: number, attempt: attempt.number }),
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
    branch: state.kind === 'task' ? null : state.branch,
    startedAt: state.startedAt,
    hold: hold && { details: hold.details ?? [], cure: hold.cure ?? null, advice: adviceFor(state, hold) },
    timeline: timelineOf(state, entries),
    gates: state.proof?.gates ?? [],
    attention: report?.attention.map(({ kind, message }) => ({ title: ATTENTION[kind][0], message })) ?? [],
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
