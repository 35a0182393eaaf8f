import { oneLine } from '../../platform/text.js';
import type { End, Ground } from '../../run/findings/ledger.js';
import type { RunState } from '../../run/state/state.js';
import type { LogLine } from '../../run/view/log-line.js';

const GROUNDS: Record<Ground, string> = {
  surroundings: 'it is about the surroundings',
  'passes-used-up': 'the passes are used up',
  'closed-path': 'its fix needs a closed path',
  'rejected-choice': 'its design choice was rejected',
  'pass-undone': 'the pass was undone',
  ignored: 'the verdict did not settle it',
  recurring: 'it recurs across runs',
};

export function describeEnd(end: End): string {
  if (end.kind === 'filed') return `filed, since ${GROUNDS[end.ground]}`;
  if (end.kind === 'abandoned') return end.filed ? 'abandoned with the run, and filed' : 'abandoned with the run';
  if (end.kind === 'repaired') return 'repaired';
  return {
    verifier: 'dropped by the verifier',
    overruled: 'dropped: overruled',
    refused: 'dropped: refused as not valid',
  }[end.ground];
}

/** What a transition did to the ledger, the passes and the rulings. */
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
      undone && !before.passes[at]?.undone ? warn('pass-undone', `The pass is undone. ${undone}`) : [],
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
      message: `A ${kind} pass for ${findings.join(', ')}, by the ${stages.join(' and the ')}`,
    })),
  ];
}
