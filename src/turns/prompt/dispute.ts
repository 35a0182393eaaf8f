import { fenced, section } from '../../platform/markdown/compose.js';
import type { RunState } from '../../run/state/state.js';
import { issueText } from './guidance.js';

/** The one matter that the adjudicator rules on. */
export function disputeSection({
  hearing,
  guidance,
  verdict,
}: Pick<RunState, 'hearing' | 'guidance' | 'verdict'>): string {
  if (!hearing) return '';
  const points = guidance?.issues ?? [];
  if (hearing.about === 'verdict') {
    const unmet = verdict?.criteria.filter(({ met }) => !met) ?? [];
    return section(
      '## The matter',
      'The verifier asked for these points, and agrees that all are now satisfied:',
      ...points.map(issueText),
      'It fails the work all the same, for what follows. Uphold the verdict if any of this is a fault that must be mended before the work is delivered. Overrule it if none is.',
      ...(verdict?.issues ?? []).map(issueText),
      ...unmet.map(({ criterion, evidence }) => fenced(`Criterion ${criterion} is not met: ${evidence}`)),
    );
  }
  const [dispute] = hearing.disputes;
  const point = dispute && points[dispute.point - 1];
  if (!dispute || !point) return '';
  return section(
    '## The matter',
    'The verifier demands:',
    issueText(point),
    `The ${hearing.turn.stage} objects:`,
    fenced(dispute.reason),
  );
}
