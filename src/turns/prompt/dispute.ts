import { fenced, section } from '../../platform/markdown/compose.js';
import type { RunState } from '../../run/state/state.js';
import { issueText } from './guidance.js';

/** Shows the adjudicator the one matter that it must rule on. */
export function disputeSection({
  dispute,
  guidance,
  verdict,
}: Pick<RunState, 'dispute' | 'guidance' | 'verdict'>): string {
  if (!dispute) return '';
  const points = guidance?.issues ?? [];
  if (dispute.about === 'verdict') {
    const unmet = verdict?.criteria.filter(({ met }) => !met) ?? [];
    return section(
      '## The matter',
      'The verifier asked for these points, and agrees that all are now satisfied:',
      ...points.map(issueText),
      'It fails the work all the same, for what follows. Uphold the verdict if any of this is a fault that must be fixed before the work is delivered. Overrule it if none is.',
      ...(verdict?.issues ?? []).map(issueText),
      ...unmet.map(({ criterion, evidence }) => fenced(`Criterion ${criterion} is not met: ${evidence}`)),
    );
  }
  const [objection] = dispute.disputes;
  const point = objection && points[objection.point - 1];
  if (!objection || !point) return '';
  return section(
    '## The matter',
    'The verifier demands:',
    issueText(point),
    `The ${dispute.turn.stage} objects:`,
    fenced(objection.reason),
  );
}
