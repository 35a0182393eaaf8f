import { z } from 'zod';
import { sum } from '../../platform/lists.js';
import { CATEGORIES, levelSchema } from '../../project/config/triage.js';

const text = z.string().trim().min(1).max(2000);

const proposalSchema = z.object({
  target: z.enum(['standards', 'prompts', 'planning']).describe('`planning`: a question that planning asks'),
  path: z.string().trim().min(1).max(500).describe('The file to change or create, relative to the project'),
  change: text.describe('The words to add, ready to paste. If they replace some, quote those first'),
});

const patternSchema = z.object({
  title: z.string().trim().min(1).max(200).describe('What keeps going wrong, in one line'),
  explanation: text.describe('The common cause, and what in each cited run shows it'),
  runs: z.array(z.string().trim().min(1)).min(1).max(200).describe('The ids of the runs that show it'),
  category: z.enum(CATEGORIES).describe('The nearest kind of fault'),
  confidence: levelSchema,
  proposals: z.array(proposalSchema).max(3).describe('Empty when no change to these would help'),
});
export type Proposal = z.infer<typeof proposalSchema>;
export type Pattern = z.infer<typeof patternSchema>;

export const analysisSchema = z.object({ patterns: z.array(patternSchema).max(10) });
export type Analysis = z.infer<typeof analysisSchema>;

/** Checks the runs that an analysis cites. `runs` are the analysed runs, each with its number of failures. */
export function citationFaults({ patterns }: Analysis, runs: { id: string; failures: number }[] | undefined): string[] {
  if (!runs) return ['an analysis is an output only of `storyrun analyze`'];
  return patterns.flatMap((pattern, at) => {
    const unknown = pattern.runs.filter((cited) => !runs.some(({ id }) => id === cited));
    const failuresOf = (cited: string): number => sum(runs.map(({ id, failures }) => (id === cited ? failures : 0)));
    const known = [...new Set(pattern.runs)].filter((cited) => !unknown.includes(cited));
    const outside = pattern.proposals.filter(({ path }) => /^[/~]|(^|\/)\.\.(\/|$)/.test(path));
    return [
      ...unknown.map((id) => `cites ${id}, which is not a run of this batch`),
      ...known.filter((id) => failuresOf(id) === 0).map((id) => `cites ${id}, in which the engine counted no failure`),
      ...(unknown.length === 0 && sum(known.map(failuresOf)) < 2
        ? ['cites runs with fewer than two failures in all, so nothing recurs']
        : []),
      ...outside.map(({ path }) => `proposes a change to ${path}; give a path inside the project`),
    ].map((fault) => `pattern ${at + 1} ${fault}`);
  });
}
