import { owes } from '../pipeline.js';
import type { Plan } from '../plan.js';
import type { RunState } from '../run/state.js';
import { errandReport, renderErrandReport } from './errand.js';
import { paragraphs } from './markdown.js';
import { withoutMachinePaths } from './portable.js';
import { assembleReport, type Report, type ReportInput } from './report.js';
import { renderReport } from './sections.js';

export { escalationOf } from './escalation.js';
export type { Report, ReportInput } from './report.js';

const KEEP = { start: '<!-- prettier-ignore-start -->', end: '<!-- prettier-ignore-end -->' };

/**
 * Goes beside files that we write in a project, so that its format check leaves them alone. Prettier takes all JSON to
 * have the pragma, so it is told that they are YAML.
 */
export const FORMATTER_SETTINGS = {
  '.prettierrc': `{
  "requirePragma": true,
  "overrides": [{ "files": "*.json", "options": { "parser": "yaml" } }]
}
`,
};

/** For Markdown that is committed, in case Prettier is given its settings by a flag. */
export const withFormatterMarks = (markdown: string): string => `${paragraphs(KEEP.start, markdown, KEEP.end)}\n`;

export const markdownOf = (report: Report): string => withFormatterMarks(renderReport(report));

/** The contents of `report.md` and `report.json`. */
export function reportOf(input: ReportInput): { markdown: string; json: string } {
  const portable = withoutMachinePaths(input.state.where);
  const json = JSON.stringify(
    assembleReport(input),
    (_, value: unknown) => (typeof value === 'string' ? portable(value) : value),
    2,
  );
  return {
    markdown: markdownOf(JSON.parse(json) as Report),
    json: `${json}\n`,
  };
}

/** The same for an errand, whose report is never committed. */
export function errandReportOf(state: RunState, { errand, pipeline }: Plan): { markdown: string; json: string } {
  const inspects = pipeline.stages.some((stage) => owes(stage, 'findings'));
  const report = errandReport(state, errand ?? { tasks: [] }, inspects);
  return { markdown: `${renderErrandReport(report)}\n`, json: `${JSON.stringify(report, null, 2)}\n` };
}

/** `report.md` as a person reads it. */
export function withoutFormatterMarks(markdown: string): string {
  return markdown
    .replace(KEEP.start, '')
    .replace(new RegExp(`${KEEP.end}\\s*$`), '')
    .trim();
}
