import { paragraphs } from './compose.js';

const KEEP = { start: '<!-- prettier-ignore-start -->', end: '<!-- prettier-ignore-end -->' };

/**
 * Goes beside files that we write in a project, so that its format check leaves them alone. Prettier takes all JSON to
 * have the pragma, so it is told that they are YAML.
 */
export const FORMATTER_SETTINGS = {
  '.prettierrc': `{ "requirePragma": true, "printWidth": 120, "overrides": [{ "files": "*.json", "options": { "parser": "yaml" } }] }\n`,
};

/** For Markdown that is committed, in case Prettier is given its settings by a flag. */
export const withFormatterMarks = (markdown: string): string => `${paragraphs(KEEP.start, markdown, KEEP.end)}\n`;

/** `report.md` as a person reads it. */
export function withoutFormatterMarks(markdown: string): string {
  return markdown
    .replace(KEEP.start, '')
    .replace(new RegExp(`${KEEP.end}\\s*$`), '')
    .trim();
}
