import type { Config } from '../config.js';
import { briefOf, type Brief } from '../findings/brief.js';
import { tidyPaths } from '../findings/identity.js';
import type { Finding } from '../findings/schema.js';
import { bullets, cell, code, fenced, inline, paragraphs, prose, table } from '../report/markdown.js';
import type { FailureGroup } from './failures.js';
import { leadOf } from './proposals.js';
import type { Pattern, Proposal } from './schema.js';

export const NO_PATTERN = 'The analyst found no pattern that recurs.';

const proposalText = ({ target, path, change }: Proposal): string =>
  paragraphs(leadOf(target, code(path)), fenced(change));

/** For an analysis's `report.md`. */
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

/** Null for a pattern with nothing to do about it. `at` is its place in the analysis. */
export function briefOfPattern(
  { title, explanation, runs, category, confidence, proposals }: Pattern,
  at: number,
  analysis: { id: string; nonce: string },
  config: Config,
): Brief | null {
  if (proposals.length === 0) return null;
  const body = paragraphs(
    explanation,
    `Seen in: ${runs.map(code).join(', ')}.`,
    ...proposals.map(proposalText),
    'No stage may change the standards, the prompts or the checklist, so this is an edit for a person.',
  );
  const paths = tidyPaths(proposals.map(({ path }) => path));
  const finding: Finding = {
    about: 'surroundings',
    title,
    body,
    category,
    severity: 2,
    confidence,
    paths,
    effort: 'S',
  };
  return briefOf({ id: `P${at + 1}`, finding, end: { kind: 'filed', ground: 'recurring' } }, analysis, config);
}
