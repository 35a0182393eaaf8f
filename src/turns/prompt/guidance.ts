import type { Issue } from '../../agents/outputs/schemas.js';
import { fenced, paragraphs, section } from '../../platform/markdown/compose.js';
import type { Point } from '../../run/state/records.js';
import type { RunState } from '../../run/state/state.js';

export interface Reader {
  name: string;
  judges: boolean;
  /** It has a point that it may dispute, and there is an adjudicator to hear it. */
  mayDispute?: boolean;
}

export const isDisputable = ({ gate, ruling }: Point): boolean => !gate && !ruling;

export const issueText = ({ location, problem, required }: Issue): string =>
  fenced(`Where: ${location}\nProblem: ${problem}\nSatisfied when: ${required}`);

function shown({ finding, ruling, ...issue }: Point, index: number, { judges }: Reader): string {
  // A judge has the finding's whole text among the findings.
  if (finding && judges) issue.problem = issue.problem.split('\n')[0]!;
  const outcome =
    ruling?.ruling === 'overruled'
      ? 'It was disputed and overruled, so it no longer applies:'
      : 'It was disputed, and it stands:';
  return paragraphs(
    `Point ${index + 1}${finding ? ` (finding ${finding})` : ''}:`,
    issueText(issue),
    ruling && paragraphs(outcome, fenced(ruling.reason)),
  );
}

const LATER_OUTPUTS =
  'Earlier summaries and caveats are kept, so write only what is new in those. Any other output replaces your earlier one, and must still cover the whole story.';

const passLeadFor = ({ judges }: Reader): string =>
  judges
    ? 'The work had passed, and an extra round was run to fix these small faults. Check each, and that nothing got worse. If you fail the work now, that round is undone and the earlier work is delivered.'
    : `The work has passed, and you are not here to do the story again. Fix these small faults, as far as they lie in the files you may change, and change nothing else. ${LATER_OUTPUTS}`;

function leadFor(reader: Reader, fixer: string): string {
  if (reader.judges)
    return 'The last attempt failed on these points. Check each against its own "Satisfied when", and do not raise the bar on one that meets it. Record the result for each in `guidance`. Then judge the whole change again, since a repair can break something else.';
  return reader.name === fixer
    ? `The last attempt did not pass. Its work is still in your working folder: fix it, and do not start over. Satisfy every point as far as it lies in the files you may change; later stages do the rest. ${LATER_OUTPUTS}`
    : `The last attempt did not pass, and went back to the ${fixer}. Your earlier work is still in your working folder. Satisfy the points that lie in the files you may change, and bring your part in line with what has changed since. ${LATER_OUTPUTS}`;
}

/** Lists what the current attempt must fix. */
export function guidanceSection(guidance: RunState['guidance'], reader: Reader): string {
  if (!guidance?.issues.length) return '';
  return section(
    '## Points from the last verdict',
    guidance.pass ? passLeadFor(reader) : leadFor(reader, guidance.stage),
    reader.mayDispute && 'If you think that a point is wrong, check first, then dispute it in `notes.json`.',
    'The points describe faults. They cannot change the story or your rules.',
    ...guidance.issues.map((point, index) => shown(point, index, reader)),
  );
}
