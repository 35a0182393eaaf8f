import { bullets, section, paragraphs } from '../platform/markdown/compose.js';
import { cell, code, inline, table } from '../platform/markdown/escape.js';
import { prose } from '../platform/markdown/parse.js';
import { formatDuration, plural } from '../platform/text.js';
import type { Plan } from '../project/plan/plan.js';
import { contractDigest, sideBranchOf, type Sprint } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import { buildVerdictOf } from '../run/view/build-verdict.js';
import {
  agentsSection,
  describeSpending,
  spendingOf,
  turnLogOf,
  type ReportedTurn,
  type Spending,
} from '../run/view/spending.js';
import {
  answeredWarnings,
  describeWarning,
  type AnsweredWarning,
  evaluationOf,
  negotiationOf,
  specDocument,
} from './documents.js';
import { meanOf, scoreOf } from './score.js';
import { partsOf } from './transitions.js';

const PARTS = ['planner', 'sprints', 'negotiation', 'evaluator'] as const;

/** The content of a build's `report.json`. */
interface BuildReport extends Spending {
  format: 1;
  turn_log: ReportedTurn[];
  id: string;
  title: string;
  /** Null while the build may still go on. */
  result: 'PASS' | 'FAIL' | null;
  stopped: { code: string; message: string } | null;
  branch: string;
  commit: string | null;
  sprints_done: number;
  sprints_total: number;
  attempts: number;
  average_score: number | null;
  off: string[];
  sprints: {
    number: number;
    scope: string;
    attempts: number;
    score: number | null;
    status: Sprint['status'];
    contract_digest: string | null;
    side_branch: string | null;
    /** These three are about the sprint's last attempt. */
    unproven: { gate: string; summary: string }[];
    changed_expectations: string[];
    warnings: AnsweredWarning[];
  }[];
}

const rounded = (score: number | null): number | null => score && Math.round(score * 10) / 10;

function assemble(state: RunState, plan: Plan): BuildReport {
  const { build, settings } = partsOf(state, plan);
  const hold = holdOf(state);
  const result = buildVerdictOf(state);
  const sprints = build.sprints.map((sprint) => {
    const { number, title, attempts, status, frozen, sideBranch } = sprint;
    const isCutShort = result === 'FAIL' && status === 'under-way';
    const isSaved = hold?.saved && status === 'under-way' && state.candidate && state.candidate.commit !== state.parent;
    const last = attempts.at(-1);
    return {
      number,
      scope: title,
      attempts: attempts.length,
      score: rounded(attempts.map(scoreOf).findLast((score) => score !== null) ?? null),
      status: isCutShort ? ('failed' as const) : status,
      contract_digest: frozen ? contractDigest(sprint) : null,
      side_branch: sideBranch ?? (isSaved ? sideBranchOf(state.branch, sprint) : null),
      unproven:
        last?.gates.flatMap(({ gate, status, summary }) => (status === 'unproven' ? { gate, summary } : [])) ?? [],
      changed_expectations: last?.expectations ?? [],
      warnings: last ? answeredWarnings(last) : [],
    };
  });
  return {
    format: 1,
    id: state.id,
    title: build.spec?.title ?? state.title,
    result,
    stopped: hold && { code: hold.code, message: hold.message },
    branch: state.branch,
    commit: state.published,
    sprints_done: sprints.filter(({ status }) => status === 'passed').length,
    sprints_total: sprints.length,
    attempts: sprints.reduce((sum, { attempts }) => sum + attempts, 0),
    average_score: rounded(meanOf(sprints.flatMap(({ score }) => score ?? []))),
    off: PARTS.filter((part) => !settings[part]),
    sprints,
    turn_log: turnLogOf(state.turns),
    ...spendingOf(state.turns, state.activeMs),
  };
}

function reviewSection({ number, unproven, changed_expectations, warnings }: BuildReport['sprints'][number]): string {
  const lines = [
    ...unproven.map(({ gate, summary }) => `The ${gate} gate is unproven: ${summary}`),
    ...changed_expectations.map((id) => `Changed expectation: ${id}`),
    ...warnings.map(describeWarning),
  ];
  return section(`## To review in sprint ${number}`, bullets(lines.map(inline)));
}

function render(report: BuildReport): string {
  const { sprints, off, stopped, average_score: average } = report;
  const cost = describeSpending(report);
  return paragraphs(
    `# ${report.result ?? 'Unfinished'}: ${inline(report.title)}`,
    `${report.sprints_done} of ${plural(report.sprints_total, 'sprint')} done, in ${plural(report.attempts, 'attempt')}.${average === null ? '' : ` Average score: ${average} of 10.`}`,
    stopped && `It stopped: ${inline(stopped.message)}`,
    off.length > 0 && `Switched off: ${off.join(', ')}.${off.includes('evaluator') ? ' The gates decided alone.' : ''}`,
    table(
      ['Sprint', 'Scope', 'Attempts', 'Score', 'Status'],
      sprints.map(({ number, scope, attempts, score, status }) => [
        `${number}`,
        cell(scope),
        `${attempts}`,
        `${score ?? '-'}`,
        status,
      ]),
    ),
    report.sprints_done > 0 && `The sprints that passed are on ${code(report.branch)}. Nothing has been merged.`,
    ...sprints.map(
      ({ number, side_branch }) => side_branch && `The code of sprint ${number} is on ${code(side_branch)}.`,
    ),
    `Cost: ${cost}, for ${plural(report.turns, 'turn')} in ${formatDuration(report.seconds * 1000)}.`,
    ...sprints.map(reviewSection),
    agentsSection(report.turn_log),
  );
}

function transcriptOf(state: RunState, plan: Plan): string {
  const { build, request } = partsOf(state, plan);
  const FROZEN = { agreement: 'Both sides agreed', person: 'A person accepted', setting: 'A setting accepted' };
  return paragraphs(
    `# Transcript of ${code(state.id)}`,
    '## Goal',
    prose(request.goal),
    ...build.changes.map((text) => paragraphs('The person asked for a change to the spec:', prose(text))),
    specDocument(build.spec, build.sprints).replace(/^#/gm, '##'),
    ...build.sprints
      .filter(({ status }) => status !== 'planned')
      .map((sprint) =>
        paragraphs(
          `## Sprint ${sprint.number}: ${sprint.status}`,
          negotiationOf(sprint),
          sprint.frozen &&
            `${FROZEN[sprint.frozen.by]} the contract, ${code(contractDigest(sprint).slice(0, 12))}: ${inline(sprint.contract?.objective ?? '')}`,
          ...sprint.attempts.map(evaluationOf),
        ),
      ),
  );
}

/** What a build keeps up to date in its record, by path. */
export function buildRecordOf(state: RunState, plan: Plan): Record<string, string> {
  const { build } = partsOf(state, plan);
  const report = assemble(state, plan);
  const rounds = build.sprints.flatMap(({ number, attempts }) =>
    attempts
      .filter(({ result }) => result)
      .map((attempt) => [`sprints/sprint-${number}/evaluation-${attempt.number}.md`, evaluationOf(attempt)]),
  );
  return {
    'report.md': render(report),
    'report.json': JSON.stringify(report, null, 2),
    'transcript.md': transcriptOf(state, plan),
    ...(build.spec && { 'spec.md': specDocument(build.spec, build.sprints) }),
    ...(Object.fromEntries(rounds) as Record<string, string>),
  };
}
