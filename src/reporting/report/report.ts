import { basename } from 'node:path';
import type { CheckSide, ComparedCheck } from '../../gates/proof.js';
import { SCREENSHOTS_DIR } from '../../run/folder/screenshots.js';
import type { Change } from '../../platform/git/change.js';
import { TIMED_COMMANDS } from '../../platform/jobs/timed-commands.js';
import { issuesToClose } from '../../project/commits/closing.js';
import type { Plan } from '../../project/plan/plan.js';
import { openingOf } from '../../project/stories/summary.js';
import { refreshesOf } from '../../run/state/refresh.js';
import { caveatsOf, describeCaveat } from '../../run/state/caveats.js';
import { withRequests } from '../../run/state/requests.js';
import type { RunState } from '../../run/state/state.js';
import { spendingOf, turnLogOf } from '../../run/view/spending.js';
import { attentionOf } from './attention.js';
import { choicesOf } from './choices.js';
import { findingsOf } from './findings.js';
import type { Report } from './schema.js';

export interface ReportInput {
  state: RunState;
  plan: Plan;
  /** The files that differ between the base and the tested commit. */
  changes: Change[];
  /** What the stages said they did, in order. */
  summaries: Report['summaries'];
  finishedAt: number;
}

function criteriaOf(state: RunState, plan: Plan): Report['criteria'] {
  const { proof, verdict, covers } = state;
  const { story, requests = 0 } = withRequests(state, plan);
  const own = story.acceptance_criteria.length - requests;
  return story.acceptance_criteria.map((text, index) => {
    const criterion = index + 1;
    const [shown, judged, cover] = [
      proof?.criteria.find((entry) => entry.criterion === criterion),
      verdict?.criteria.find((entry) => entry.criterion === criterion),
      covers.find((entry) => entry.criterion === criterion),
    ];
    return {
      criterion,
      text,
      reopened: index >= own,
      proof: shown?.status ?? null,
      note: shown?.note ?? cover?.untestable ?? null,
      tests: shown?.tests ?? [],
      met: judged?.met ?? null,
      evidence: judged?.evidence ?? null,
    };
  });
}

function expectationsOf({ proof, verdict }: RunState): Report['expectations'] {
  return (proof?.expectations ?? []).map(({ id, file, detail }) => {
    const tie = verdict?.expectations?.find((entry) => entry.id === id);
    return { id, file, detail, criterion: tie?.criterion ?? null, reason: tie?.reason ?? null };
  });
}

function checksOf({ proof }: RunState): ComparedCheck[] {
  const portable = (side: CheckSide): CheckSide => ({
    ...side,
    screenshot: side.screenshot && `${SCREENSHOTS_DIR}/${basename(side.screenshot)}`,
  });
  return (proof?.checks ?? []).map((check) => ({
    ...check,
    before: portable(check.before),
    after: portable(check.after),
  }));
}

function ledgerOf(state: RunState): Pick<Report, 'findings' | 'missed_inspections' | 'rulings' | 'passes'> {
  return {
    findings: findingsOf(state.ledger),
    missed_inspections: state.missed.map(({ stage, tree, why }) => ({
      stage,
      delivered: tree === state.tree,
      reason: why,
    })),
    rulings: state.rulings.map(({ objection = null, finding = null, ...ruling }) => ({
      ...ruling,
      objection,
      finding,
    })),
    passes: state.passes.map(({ kind, attempt, stages, findings, undone = null }) => ({
      kind,
      attempt,
      stages: stages.map((stage) => ({ stage })),
      findings: findings.map((id) => ({ id })),
      undone,
    })),
  };
}

/** A stage that is sent back may write its summary again, as it was or with more at the end. Only the new part is kept. */
function withoutRepeats(summaries: Report['summaries']): Report['summaries'] {
  const kept: Report['summaries'] = [];
  for (const summary of summaries) {
    const own = kept.filter(({ stage }) => stage === summary.stage);
    if (!summary.text || own.some(({ text }) => text.includes(summary.text))) continue;
    const shorter = own.find(({ text }) => summary.text.startsWith(text));
    kept.push(shorter ? { ...summary, text: summary.text.slice(shorter.text.length).trim() } : summary);
  }
  return kept;
}

export function assembleReport({ state, plan, changes, summaries, finishedAt }: ReportInput): Report {
  const criteria = criteriaOf(state, plan);
  const expectations = expectationsOf(state);
  const answerTo = (warning: string): NonNullable<RunState['answers']>[number] | undefined =>
    state.answers?.find((one) => one.warning === warning);
  const warnings = (state.proof?.warnings ?? []).map((warning) => ({
    warning,
    answer: answerTo(warning)?.answer ?? null,
  }));
  const caveats = caveatsOf(state).map((caveat) => {
    const { answer = null, outdated = false } = answerTo(describeCaveat(caveat)) ?? {};
    return { stage: caveat.stage, criterion: caveat.criterion ?? null, text: caveat.text, answer, outdated };
  });
  const choices = choicesOf(state);
  const ledger = ledgerOf(state);
  const stages = [...new Set(state.turns.map(({ stage }) => stage))];
  return {
    format: 1,
    id: state.id,
    title: plan.story.story.title,
    description: plan.story.story.description?.trim() || openingOf(plan.story) || null,
    pipeline: plan.pipeline.name,
    branch: state.branch,
    base: state.base,
    dependencies: state.dependencies ?? [],
    tested_commit: state.candidate?.commit ?? null,
    started_at: new Date(state.startedAt).toISOString(),
    finished_at: new Date(finishedAt).toISOString(),
    summaries: withoutRepeats(summaries.map((summary) => ({ ...summary, text: summary.text.trim() }))),
    caveats,
    closes: issuesToClose(plan, state.messages).map((issue) => ({ issue })),
    attention: attentionOf(state, plan, { changes, criteria, expectations, choices, warnings, caveats, ...ledger }),
    changes: changes.map(({ path, kind }) => ({ path, kind })),
    criteria,
    gates: (state.proof?.gates ?? []).map(({ gate, status, summary }) => ({ gate, status, summary })),
    checks: checksOf(state),
    mutants: state.proof?.mutants ?? null,
    warnings,
    expectations,
    choices,
    widenings: state.widenings.map(({ path, reason, by, quote = null }) => ({ path, reason, by, quote })),
    ...ledger,
    stray_edits: state.strays.flatMap(({ stage, attempt, paths, outcome, reason }) =>
      paths.map((path) => ({ stage, attempt, path, outcome, reason })),
    ),
    refreshes: refreshesOf(state).map(({ from, to, tip, conflicts, judged }) => ({
      from,
      to,
      old_tip: tip,
      conflicts: conflicts.map(({ path }) => ({ path })),
      judged,
    })),
    attempts: state.attempt,
    retries: state.retries.map(({ attempt, stage, category, reason }) => ({ attempt, stage, category, reason })),
    escalations: state.escalations ?? [],
    stages: stages.map((stage) => {
      const turns = state.turns.filter((turn) => turn.stage === stage);
      return {
        stage,
        ...spendingOf(turns),
        finished_turns: turns.filter(({ ending }) => ending === 'finished').length,
      };
    }),
    commands: TIMED_COMMANDS.flatMap((command) => {
      const times = state.commands?.[command];
      return times ? { command, runs: times.runs, seconds: Math.round(times.ms / 100) / 10 } : [];
    }),
    turn_log: turnLogOf(state.turns),
    ...spendingOf(state.turns, state.activeMs),
  };
}
