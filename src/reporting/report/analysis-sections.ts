import type { Pattern, Proposal } from '../../agents/outputs/analysis.js';
import { bullets, paragraphs } from '../../platform/markdown/compose.js';
import { cell, code, fenced, inline, table } from '../../platform/markdown/escape.js';
import { prose } from '../../platform/markdown/parse.js';
import type { FailureGroup } from '../../project/plan/tally.js';
import { leadOf } from './proposals.js';

export const NO_PATTERN = 'The analyst found no pattern that recurs.';

export const proposalText = ({ target, path, change }: Proposal): string =>
  paragraphs(leadOf(target, code(path)), fenced(change));

/** Renders the failures and patterns for the `report.md` of an analysis. */
export function analysisSections(groups: FailureGroup[], patterns: Pattern[]): string {
  return paragraphs(
    '## Failures',
    table(
      ['Kind', 'Group', 'Count', 'Runs'],
      groups.map(({ kind, name, count, runs }) => [kind, cell(name), String(count), cell(runs.join(', '))]),
    ),
    '## Patterns',
    patterns.length === 0 && NO_PATTERN,
    ...patterns.flatMap(({ title, explanation, runs, confidence, proposals }) => [
      `### ${inline(title)}`,
      prose(explanation),
      bullets([`Runs: ${runs.map(code).join(', ')}`, `Confidence: ${confidence}`]),
      ...proposals.map(proposalText),
    ]),
  );
}
