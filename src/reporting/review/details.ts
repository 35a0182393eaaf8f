// The part of a review that is folded away. Each item is one line of text, in which only code spans mean anything.
import { describeCheck, describeBefore, describeSide, type CheckSide } from '../../gates/proof.js';
import { code, type Part } from '../../platform/markdown/compose.js';
import { clip, formatDuration, plural } from '../../platform/text.js';
import { describeAgent } from '../../run/transitions/fallback.js';
import { describeSpending, type Spending } from '../../run/view/spending.js';
import { nameFindings } from '../log/narrate-findings.js';
import { CHOICE_RESULTS, type ReportedChoice } from '../report/choices.js';
import { describeOrigin, otherTitles, type ReportedFinding } from '../report/findings.js';
import type { Report } from '../report/schema.js';

export interface Detail {
  title: string;
  items: string[];
}

const MOST_FILES = 40;

const sentences = (...parts: Part[]): string =>
  parts.flatMap((part) => (part ? (/[.!?…]$/.test(part) ? part : `${part}.`) : [])).join(' ');
const commit = (id: string): string => code(id.slice(0, 12));

function evidence({ criterion, tests, met, evidence }: Report['criteria'][number]): string {
  const results = new Set(tests.map((test) => `${describeBefore(test)} before, ${test.after} after`));
  return sentences(
    `Criterion ${criterion}.`,
    results.size > 0 && `Its tests: ${[...results].join('; ')}.`,
    evidence ? `The verifier found it ${met ? 'met' : 'not met'}: ${evidence}` : 'The verifier gave no evidence.',
  );
}

function check(one: NonNullable<Report['checks']>[number]): string {
  const side = (seen: CheckSide): string => describeSide(seen) + (seen.screenshot ? ` (${code(seen.screenshot)})` : '');
  return `${one.name}: ${side(one.before)} before, ${side(one.after)} after. ${describeCheck(one)}.`;
}

function gates({ gates, tested_commit, base, refreshes }: Report): string {
  const green = gates.filter(({ status }) => status === 'green').map(({ gate }) => gate);
  return sentences(
    `Green${tested_commit ? ` on ${commit(tested_commit)}` : ''}, against the base ${commit(base)}: ${green.join(', ') || 'none'}.`,
    ...refreshes.map(({ from, judged }) => `Refreshed from ${commit(from)}${judged ? ' and judged again' : ''}.`),
  );
}

function choice({ finding, decision, fate, note, precedent, ...weighed }: ReportedChoice): string {
  const cited =
    precedent &&
    `${code(precedent.path)} ${precedent.found ? 'says' : 'was cited, but does not say'} ${code(clip(precedent.quote, 300))}`;
  return sentences(
    `${CHOICE_RESULTS[fate]}, for ${finding}: ${decision}`,
    `Cost of a mistake: ${weighed.cost_of_mistake}.`,
    weighed.if_wrong,
    `Confidence: ${weighed.confidence}. ${weighed.reasoning}`,
    `Precedent: ${cited ?? 'none was cited'}.`,
    fate !== 'refused' && note && `Why not: ${note}`,
  );
}

const finding = (one: ReportedFinding): string =>
  sentences(
    `${one.id}, ${one.outcome}: ${one.title.replace(/\.$/, '')}.`,
    describeOrigin(one),
    one.note,
    ...otherTitles(one).map((other) => `Also reported as: ${other}`),
  );

function ruling({ ruling, about, attempt, by, subject, objection, reason }: Report['rulings'][number]): string {
  const matter = about === 'point' ? `the ${by} disputed` : `the ${by} failed the work for`;
  return sentences(
    `In attempt ${attempt} ${matter} "${clip(subject, 300)}".`,
    objection && `Its objection: ${clip(objection, 300)}`,
    `The demand was ${ruling}: ${reason}`,
  );
}

function pass({ kind, stages, findings, undone }: Report['passes'][number]): string {
  const by = stages.map(({ stage }) => stage).join(' and the ');
  const what = `The work went back to the ${by} to fix ${nameFindings(findings.map(({ id }) => id))} (a ${kind} pass).`;
  return sentences(what, undone && `It was undone. ${undone}`);
}

function files({ changes }: Report): string[] {
  const listed = changes.slice(0, MOST_FILES).map(({ path, kind }) => `${code(path)} (${kind})`);
  const more = changes.length - listed.length;
  return listed.length > 0 ? [listed.join(', ') + (more > 0 ? ` and ${more} more` : '')] : [];
}

function cost(report: Report): string {
  const spent = (one: Spending): string =>
    `${plural(one.turns, 'turn')}, ${formatDuration(one.seconds * 1000)}, ${describeSpending(one)}`;
  const stages = report.stages.map((stage) => {
    const turns = report.turn_log.filter((turn) => turn.stage === stage.stage);
    const agents = [...new Set(turns.flatMap(({ agent }) => (agent ? describeAgent(agent) : [])))];
    return `${stage.stage}${agents.length > 0 ? ` (${agents.join(', then ')})` : ''}: ${spent(stage)}`;
  });
  const inTurns = report.stages.reduce((sum, { seconds }) => sum + seconds, 0);
  return sentences(
    `${plural(report.attempts, 'attempt')} on the ${code(report.pipeline)} pipeline: ${spent(report)}.`,
    `By stage: ${[...stages, `setup and gates: ${formatDuration(Math.max(report.seconds - inTurns, 0) * 1000)}`].join('; ')}.`,
  );
}

export const detailsOf = (report: Report): Detail[] => [
  { title: 'Evidence', items: report.criteria.map(evidence) },
  { title: 'Checks on the app', items: (report.checks ?? []).map(check) },
  { title: 'Gates', items: [gates(report)] },
  {
    title: 'Caveats that no longer hold',
    items: (report.caveats ?? []).flatMap(({ stage, text, answer, outdated }) =>
      outdated ? `The ${stage} wrote: ${text} The verifier says: ${answer}` : [],
    ),
  },
  { title: 'Design choices', items: report.choices.map(choice) },
  {
    title: 'Scope widenings',
    items: report.widenings.map(
      ({ path, by, reason, quote }) =>
        `${code(path)}, by the ${by}${quote ? `, past your reason for leaving it alone ("${quote}")` : ''}: ${reason}`,
    ),
  },
  {
    title: 'Findings',
    items: [
      ...new Set(
        report.missed_inspections.flatMap(({ delivered, reason }) =>
          delivered ? [] : `No inspection of an earlier version took place. ${reason}`,
        ),
      ),
      ...report.findings.map(finding),
    ],
  },
  { title: 'Rulings', items: report.rulings.map(ruling) },
  { title: 'Fixes after review', items: report.passes.map(pass) },
  {
    title: 'Retries',
    items: report.retries.map(
      ({ attempt, stage, reason }) => `Attempt ${attempt} went back to the ${stage}: ${reason}`,
    ),
  },
  { title: 'Files', items: files(report) },
  { title: 'Time and cost', items: [cost(report)] },
];
