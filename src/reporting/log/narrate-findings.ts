import { oneLine } from '../../platform/text.js';
import type { End, Ground } from '../../run/findings/ledger.js';
import type { RunState } from '../../run/state/state.js';
import type { LogLine } from '../../run/view/log-line.js';

const GROUNDS: Record<Ground, string> = {
  surroundings: 'it is about code that was already there',
  'passes-used-up': 'the run has no rounds of fixes left',
  'closed-path': 'its fix needs a file that the story may not change',
  'rejected-choice': 'its design choice was rejected',
  'pass-undone': 'its fix was undone',
  ignored: 'the verdict did not settle it',
  recurring: 'it recurs across runs',
};

/** Returns a phrase such as "findings F1, F2". */
export const nameFindings = (ids: string[]): string => `${ids.length === 1 ? 'finding' : 'findings'} ${ids.join(', ')}`;

export function describeEnd(end: End): string {
  if (end.kind === 'filed') return `filed in the backlog, since ${GROUNDS[end.ground]}`;
  if (end.kind === 'abandoned')
    return end.filed ? 'abandoned with the run, and filed in the backlog' : 'abandoned with the run';
  if (end.kind === 'repaired') return 'repaired';
  return {
    verifier: 'dropped by the verifier',
    overruled: 'dropped: overruled',
    refused: 'dropped: refused as not valid',
  }[end.ground];
}

/** Returns the log lines for what a transition did to the findings, the passes that fix them, and the rulings. */
export function narrateFindings(before: RunState, after: RunState, dryRun: boolean = false): LogLine[] {
  const warn = (event: string, message: string): LogLine => ({ event, tone: 'warn', message });
  return [
    ...after.missed
      .slice(before.missed.length)
      .map(({ title, why }) =>
        warn('inspection-missed', `No inspection${title ? ` of ${title}` : ''} took place: ${oneLine(why)}`),
      ),
    ...after.rulings
      .slice(before.rulings.length)
      .map(({ ruling, subject, reason }) =>
        warn('ruling', `Ruling on "${oneLine(subject, 80)}": ${ruling}. ${oneLine(reason)}`),
      ),
    ...after.passes.flatMap(({ undone }, at) =>
      undone && !before.passes[at]?.undone ? warn('pass-undone', `The round of fixes is undone. ${undone}`) : [],
    ),
    ...after.ledger.flatMap(({ id, finding, end }, at): LogLine[] => {
      const old = before.ledger[at];
      if (old && (old.end || !end)) return [];
      return [
        {
          event: 'finding',
          message: `Finding ${id}${end && !dryRun ? ` is ${describeEnd(end)}` : ''}: ${oneLine(finding.title)}`,
        },
      ];
    }),
    ...after.passes.slice(before.passes.length).map(({ kind, stages, findings }) => ({
      event: 'pass',
      message: `The work goes back to the ${stages.join(' and the ')} to fix ${nameFindings(findings)} (a ${kind} pass)`,
    })),
  ];
}
