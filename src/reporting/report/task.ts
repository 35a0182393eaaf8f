import type { Pattern } from '../../agents/outputs/analysis.js';
import { bullets, paragraphs } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { prose } from '../../platform/markdown/parse.js';
import { formatDuration, plural } from '../../platform/text.js';
import type { TaskRun } from '../../project/plan/plan.js';
import type { Tally } from '../../project/plan/tally.js';
import type { RunState } from '../../run/state/state.js';
import { describeSpending, spendingOf, turnLogOf, type ReportedTurn, type Spending } from '../../run/view/spending.js';
import { analysisSections } from './analysis-sections.js';
import { describeOrigin, findingsOf, otherTitles, type ReportedFinding } from './findings.js';

/** The content of a task run's `report.json`. It stays in the record and is never committed. */
export interface TaskReport extends Spending {
  format: 1;
  turn_log: ReportedTurn[];
  id: string;
  title: string;
  base: string;
  dry_run: boolean;
  tasks: { title: string; paths: string[]; status: 'done' | 'missed' | 'due'; reason: string | null }[];
  /** Null if the run's pipeline does not produce findings. */
  findings: ReportedFinding[] | null;
  analysis?: { runs: Tally['runs']; failures: Tally['groups']; patterns: Pattern[] };
}

export function taskReport(state: RunState, { tasks, tally, dryRun = false }: TaskRun, inspects: boolean): TaskReport {
  return {
    format: 1,
    id: state.id,
    title: state.title,
    base: state.base,
    dry_run: dryRun,
    tasks: tasks.map(({ title, paths = [] }, at) => {
      const missed = state.missed.find(({ task }) => task === at);
      const isDone = state.turns.some(({ task, accepted }) => task === at && accepted);
      return { title, paths, status: missed ? 'missed' : isDone ? 'done' : 'due', reason: missed?.why ?? null };
    }),
    findings: inspects ? findingsOf(state.ledger, dryRun) : null,
    analysis: tally && { runs: tally.runs, failures: tally.groups, patterns: state.analysis?.patterns ?? [] },
    turn_log: turnLogOf(state.turns),
    ...spendingOf(state.turns, state.activeMs),
  };
}

const findingText = (finding: ReportedFinding): string =>
  paragraphs(
    `**${finding.id}, ${finding.outcome}.** ${inline(finding.title)}`,
    prose(finding.body),
    bullets([
      describeOrigin(finding),
      finding.note && inline(finding.note),
      ...otherTitles(finding).map((other) => `Also reported as: ${inline(other)}`),
    ]),
  );

export function renderTaskReport(report: TaskReport): string {
  const { id, title, base, tasks, findings, analysis, turns, seconds } = report;
  const missed = tasks.filter(({ status }) => status === 'missed');
  const cost = describeSpending(report);
  const nothing = missed.length > 0 ? 'Nothing was found in the rest.' : 'Nothing was found.';
  return paragraphs(
    `# ${inline(title)}`,
    `Run ${code(id)} read commit ${code(base.slice(0, 12))}: ${cost}, for ${plural(turns, 'turn')} in ${formatDuration(seconds * 1000)}.`,
    report.dry_run && 'This was a dry run, so nothing was filed.',
    missed.length > 0 && '## Not inspected',
    ...missed.flatMap((task) => [
      `No inspection of ${inline(task.title)} took place. ${inline(task.reason ?? '')}`,
      bullets(task.paths.map(code)),
    ]),
    findings &&
      (findings.length > 0 || missed.length < tasks.length) &&
      paragraphs('## Findings', paragraphs(...findings.map(findingText)) || nothing),
    analysis && analysisSections(analysis.failures, analysis.patterns),
    !findings && !analysis && paragraphs('## Tasks', bullets(tasks.map((task) => inline(task.title)))),
  );
}
