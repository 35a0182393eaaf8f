import type { Pattern } from '../agents/outputs/analysis.js';
import type { Finding } from '../agents/outputs/findings.js';
import { briefOf, type Brief } from '../backlog/brief.js';
import { paragraphs } from '../platform/markdown/compose.js';
import { code } from '../platform/markdown/escape.js';
import type { Config } from '../project/config/schema.js';
import { proposalText } from '../reporting/report/analysis-sections.js';
import { tidyPaths } from '../run/findings/identity.js';

/** Returns null for a pattern that has no proposals. `at` is the pattern's index in the analysis. */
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
