import { closest } from 'fastest-levenshtein';

/**
 * The placeholders that a prompt may use. `id` to `attempt` are short values. Each of the others is a whole section
 * with its own heading, or empty.
 */
export const PLACEHOLDERS = [
  'id',
  'title',
  'stage',
  'attempt',
  'story',
  'standards',
  'documents',
  'commands',
  'change',
  'earlier',
  'guidance',
  'person',
  'gates',
  'routes',
  'inspection',
  'findings',
  'dispute',
  'refresh',
  'task',
  'goal',
  'spec',
  'sprint',
  'draft',
  'contract',
  'brief',
  'feedback',
  'evidence',
  'rules',
  'outputs',
  'situation',
] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

/** Empty values for a prompt that is used outside a run, where few placeholders have a value. */
export const BLANK_VALUES = Object.fromEntries(PLACEHOLDERS.map((name) => [name, '']));

/** The prompt for a turn that continues an earlier turn's conversation. */
export const RESUME_PROMPT = 'parts/resume.md';
export const MAX_PROMPT_BYTES = 48_000;
export const MAX_TEMPLATE_BYTES = 24_000;
const TAG = /\{\{(>?)\s*([^{}\n]*?)\s*\}\}/g;

interface TemplateProblem {
  file: string;
  line: number;
  message: string;
}

/** Returns a prompt with each `{{> parts/name.md}}` replaced by that part's text. */
export function withParts(prompts: Record<string, string>, name: string): string {
  return (prompts[name] ?? '').replace(TAG, (tag, isPart: string, part: string) =>
    isPart ? withParts(prompts, part).trimEnd() : tag,
  );
}

export function placeholdersIn(template: string): Placeholder[] {
  const names = new Set([...template.matchAll(TAG)].map((tag) => tag[2]));
  return PLACEHOLDERS.filter((name) => names.has(name));
}

/**
 * Fills in the placeholders in one pass, so that braces in a story or a diff stay as they are. The blank line after an
 * empty section is removed.
 */
export function fill(template: string, values: Record<string, string>): string {
  return template.replace(new RegExp(`${TAG.source}(\n\n)?`, 'g'), (_tag, _isPart, name: string, gap = '') => {
    const value = values[name];
    if (value === undefined) throw new Error(`The prompt asks for {{${name}}}, which is not a placeholder.`);
    return value === '' ? '' : value + gap;
  });
}

export function templateProblems(prompts: Record<string, string>, name: string): TemplateProblem[] {
  const problems = tagProblems(prompts, [name]);
  if (problems.length === 0 && Buffer.byteLength(withParts(prompts, name)) > MAX_TEMPLATE_BYTES) {
    const message = `a prompt may hold ${MAX_TEMPLATE_BYTES / 1000} KB, to leave room for the story; move the rest to a standard`;
    return [{ file: name, line: 1, message }];
  }
  return problems;
}

function tagProblems(prompts: Record<string, string>, chain: string[]): TemplateProblem[] {
  const file = chain.at(-1) ?? '';
  const text = prompts[file] ?? '';
  return [...text.matchAll(TAG)].flatMap(({ 1: isPart, 2: name = '', index }) => {
    const problem = (message: string): TemplateProblem[] => [
      { file, line: text.slice(0, index).split('\n').length, message },
    ];
    if (!isPart) {
      if ((PLACEHOLDERS as readonly string[]).includes(name)) return [];
      return problem(`{{${name}}} is not a placeholder; the nearest is {{${closest(name, PLACEHOLDERS)}}}`);
    }
    if (!Object.hasOwn(prompts, name))
      return problem(`there is no part ${name}; the nearest is ${closest(name, Object.keys(prompts))}`);
    return chain.includes(name) ? problem(`${name} includes itself`) : tagProblems(prompts, [...chain, name]);
  });
}
