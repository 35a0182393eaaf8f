import { oneLine } from '../../platform/text.js';
import type { Story } from './schema.js';

/** The lists of a story that the work is judged by. */
const demandsOf = (story: Story): string[] => [
  ...story.acceptance_criteria.map((text) => `Criterion: ${text}`),
  ...(story.checks ?? []).map((check) => `Check: ${JSON.stringify(check)}`),
  ...(story.verification_requirements ?? []).map((text) => `Requirement: ${text}`),
  ...(story.constraints ?? []).map((text) => `Constraint: ${text}`),
  ...(story.scope?.do_not_modify ?? []).map((text) => `Leave alone: ${text}`),
];

/** Lists what the story demands `now` that none of the `known` versions did, one line for each. */
export function additionsTo(now: Story, known: Story[]): string[] {
  const plain = (demand: string): string => oneLine(demand, Infinity);
  const seen = new Set(known.flatMap(demandsOf).map(plain));
  return demandsOf(now)
    .map(plain)
    .filter((demand) => !seen.has(demand));
}
