// Counts and groups what went wrong in past runs. `analyze` then has an agent look for patterns in the result.
import { groupsOf } from '../../platform/lists.js';
import { oneLine, printable } from '../../platform/text.js';
import type { FailureGroup, FailureKind, Tally } from '../../project/plan/tally.js';
import { isLimit } from '../../run/limits/batch.js';
import type { RunState } from '../../run/state/state.js';
import { withoutMachinePaths } from '../../run/view/portable.js';
import type { Report } from '../report/schema.js';
import type { Sample } from './sample.js';

export interface Failure {
  kind: FailureKind;
  name: string;
  text: string;
}

const MAX_EXAMPLES = 12;
const MAX_TEXT = 400;

const tidy = (text: string, length: number): string => oneLine(printable(text), length);
const failure = (kind: FailureKind, name: string, text: string): Failure => ({
  kind,
  name: tidy(name, 100),
  text: tidy(text, MAX_TEXT),
});

/** The failures that a run's state and its report both record in the same form. */
function commonFailures(run: RunState | Report): Failure[] {
  return [
    ...(run.escalations ?? [])
      .filter(({ code }) => !isLimit(code))
      .map(({ code, message }) => failure('escalation', code, message)),
    ...run.retries.map(({ category = 'unknown', stage, reason }) =>
      failure('retry', category, `To the ${stage}: ${reason}`),
    ),
    ...run.widenings.filter(({ by }) => by === 'verifier').map(({ path, reason }) => failure('widening', path, reason)),
    ...run.rulings.map(({ ruling, subject, reason }) => failure('dispute', ruling, `${subject} Ruled: ${reason}`)),
  ];
}

function failuresOfState(state: RunState): Failure[] {
  const portable = withoutMachinePaths(state.where);
  const reruns = state.turns.filter(({ fault }) => fault !== undefined);
  return [
    ...commonFailures(state),
    ...reruns.map(({ stage, fault = '' }) => failure('rerun', stage, fault)),
    ...state.ledger
      .filter(({ finding }) => finding.about === 'change')
      .map(({ finding }) => failure('finding', finding.category, finding.title)),
    ...state.strays.map(({ stage, paths, reason }) => failure('stray-edit', stage, `${paths.join(', ')}: ${reason}`)),
  ].map((one) => ({ ...one, text: portable(one.text) }));
}

function failuresOfReport(report: Report): Failure[] {
  const strays = groupsOf(report.stray_edits, ({ stage, attempt, reason }) => `${stage} ${attempt} ${reason}`);
  return [
    ...commonFailures(report),
    ...report.findings
      .filter(({ about }) => about === 'change')
      .map(({ category, title }) => failure('finding', category, title)),
    ...strays.flatMap(([, edits]) =>
      edits
        .slice(0, 1)
        .map(({ stage, reason }) =>
          failure('stray-edit', stage, `${edits.map(({ path }) => path).join(', ')}: ${reason}`),
        ),
    ),
  ];
}

/** Takes the text of a `state.json` or a `report.json`. Returns undefined if it is damaged. */
export function failuresIn(text: string): Failure[] | undefined {
  try {
    const value = JSON.parse(text) as RunState | Report;
    return 'workflowId' in value ? failuresOfState(value) : failuresOfReport(value);
  } catch {
    return undefined;
  }
}

/** `runs` must be sorted oldest first. */
export function tallyOf(runs: { sample: Sample; failures: Failure[] }[]): Tally {
  const all = runs.flatMap(({ sample, failures }) => failures.map((one) => ({ ...one, run: sample.id })));
  const groups = groupsOf(all, ({ kind, name }) => `${kind} ${name}`).map(([, found]): FailureGroup => {
    const byRun = groupsOf(found.toReversed(), ({ run }) => run).map(([, own]) => own);
    const examples = [...byRun.flatMap((own) => own.slice(0, 1)), ...byRun.flatMap((own) => own.slice(1))];
    const { kind, name } = found[0] as Failure;
    return {
      kind,
      name,
      count: found.length,
      runs: [...new Set(found.map(({ run }) => run))],
      examples: examples.slice(0, MAX_EXAMPLES).map(({ run, text }) => ({ run, text })),
    };
  });
  return {
    runs: runs.map(({ sample: { id, title, status, attempts, activeMs, costUsd }, failures }) => ({
      id,
      title: tidy(title, 100),
      status,
      attempts,
      failures: failures.length,
      seconds: Math.round(activeMs / 1000),
      cost_usd: costUsd,
    })),
    groups: groups.sort((a, b) => b.runs.length - a.runs.length || b.count - a.count),
  };
}

export const countOf = ({ groups }: Tally): number => groups.reduce((total, { count }) => total + count, 0);

/** A pattern needs at least two failures. */
export const isWorthAnalysing = (tally: Tally): boolean => countOf(tally) >= 2;

/** Ignores runs in which nothing went wrong, since they give the analyst nothing new to explain. */
export const hasSameFailures = (a: Tally, b: Tally): boolean => {
  const text = ({ groups }: Tally): string =>
    groups
      .map(({ kind, name, count, runs, examples }) =>
        JSON.stringify([kind, name, count, runs.toSorted(), examples.map(({ text }) => text).sort()]),
      )
      .sort()
      .join();
  return text(a) === text(b);
};
