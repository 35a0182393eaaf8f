import { answeredWarnings, specDocument } from '../build/documents.js';
import { runningEngine } from '../engine/running.js';
import type { Home } from '../platform/home.js';
import type { PoolRun } from '../pool/client/states.js';
import { assembleReport } from '../reporting/report/report.js';
import { withStoryCommitted } from '../run/branch/uncommitted-story.js';
import { planOf, readEntries, type LogEntry } from '../run/folder/record.js';
import type { Sprint } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import { ENGINE_DOWN_ADVICE, adviceFor } from '../run/view/advice.js';
import { timelineOf } from '../run/view/timeline.js';
import { offeredActions } from './actions.js';
import type { RunDetail, RunRow, SprintView } from './api.js';
import { readComments } from './comments.js';
import { markdownOf } from './markdown.js';
import { reviewView } from './review.js';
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

function holdView(state: RunState, { needsEngine }: RunRow): RunDetail['hold'] {
  const hold = holdOf(state);
  if (needsEngine) return { details: [], cure: null, advice: ENGINE_DOWN_ADVICE };
  // The spec has a tab of its own.
  const details = (hold?.code !== 'approval' && hold?.details) || [];
  return hold && { details, cure: hold.cure ?? null, advice: adviceFor(state, hold) };
}

interface DetailOptions {
  pool?: PoolRun[];
  readOnly?: boolean;
}

export async function detailOf(
  state: RunState,
  home: Home,
  { pool, readOnly }: DetailOptions = {},
): Promise<RunDetail> {
  const [plan, entries] = await Promise.all([planOf(state), readEntries(state.where.record)]);
  const { build, guidance } = state;
  const proof = state.proof ?? guidance?.failed?.proof ?? null;
  const report =
    plan &&
    assembleReport({ state: { ...state, proof }, plan, changes: [], summaries: [], finishedAt: state.updatedAt });
  const [row] = (await rowsOf([state], home, runningEngine(home), pool)) as [RunRow];
  const description = plan?.build?.goal ?? report?.description;
  return {
    ...row,
    next: row.next && (await withStoryCommitted(state, row.next)),
    description: description ? markdownOf(description) : null,
    root: state.where.root,
    branch: state.kind === 'task' ? null : state.branch,
    startedAt: state.startedAt,
    actions: readOnly ? [] : offeredActions(state, row),
    comments: await readComments(home, state),
    hold: holdView(state, row),
    timeline: timelineOf(state, entries),
    gates: proof?.gates ?? [],
    failed:
      !state.proof && guidance?.failed
        ? { attempt: guidance.failed.attempt, issues: guidance.issues.filter(({ gate }) => !gate) }
        : null,
    review: await reviewView(state),
    report: report ?? null,
    patterns: state.analysis?.patterns ?? [],
    build: build
      ? {
          spec: build.spec && markdownOf(specDocument(build.spec, build.sprints)),
          changes: build.changes,
          isSpecWaiting: holdOf(state)?.code === 'approval',
          passScore: plan?.build?.settings.pass_score ?? null,
          sprints: await Promise.all(build.sprints.map((sprint) => sprintView(state, sprint, entries))),
        }
      : null,
  };
}
