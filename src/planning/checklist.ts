import { z } from 'zod';
import type { Brief } from '../backlog/brief.js';
import { prose } from '../platform/yaml/shape.js';
import { CATEGORIES } from '../project/config/triage.js';

const MAX_CATEGORIES = 4;
const MAX_EXAMPLES = 3;

export const checklistSchema = z.strictObject({
  questions: z.array(
    z.strictObject({
      id: z.string().regex(/^[a-z][a-z0-9-]*$/, 'lower-case letters, digits and "-"'),
      ask: prose.trim().min(1),
      category: z.enum(CATEGORIES).optional().describe('Asked only once the project has filed briefs of this category'),
    }),
  ),
});
export type Checklist = z.infer<typeof checklistSchema>;

export interface Question {
  id: string;
  ask: string;
  /** The titles of the backlog items that caused this question to be asked. */
  examples: string[];
}

/** A project's checklist cannot reword these questions or make them conditional. */
export const ALWAYS_ASKED = ['existing-code', 'false-sentences'];

/**
 * A project's own question replaces the shipped one with the same id. A question with a category is asked only if that
 * category is among the commonest in the backlog.
 */
export function questionsFor(ours: Checklist, own: Checklist, briefs: Pick<Brief, 'category' | 'title'>[]): Question[] {
  const all = new Map([...ours.questions, ...own.questions].map((question) => [question.id, question]));
  const titlesOf = (wanted: string | undefined): string[] =>
    briefs.filter(({ category }) => category === wanted).map(({ title }) => title);
  const commonest = CATEGORIES.filter((category) => [...all.values()].some((one) => one.category === category))
    .filter((category) => titlesOf(category).length > 0)
    .sort((a, b) => titlesOf(b).length - titlesOf(a).length)
    .slice(0, MAX_CATEGORIES);
  return [...all.values()]
    .filter(({ category }) => !category || commonest.includes(category))
    .map(({ id, ask, category }) => ({ id, ask, examples: titlesOf(category).slice(0, MAX_EXAMPLES) }));
}
