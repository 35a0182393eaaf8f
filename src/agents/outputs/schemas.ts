import { z } from 'zod';
import { tiesSchema, warningAnswersSchema } from './on-proof.js';
import { verdictOnFindings } from './findings.js';

// Agents' files are read leniently. An unknown field is ignored, so that it never costs another turn.
const text = z.string().trim().min(1).max(8000);
const criterion = z.int().positive().describe("The criterion's number in the story");

export { analysisSchema } from './analysis.js';
export { contractSchema, reviewSchema, scorecardSchema, specSchema } from './build.js';
export { inspectionSchema as findingsSchema, rulingSchema } from './findings.js';

export const blockedSchema = z.object({
  reason: text.describe('What stands in the way, and what a person should decide or do'),
});

const coverSchema = z.object({
  criterion,
  files: z.array(text).optional().describe('Test files that show the criterion, relative to the project'),
  // An output from before this field may use its name for something else, and stays valid.
  tests: z
    .array(text)
    .optional()
    .catch(undefined)
    .describe('The titles of the tests in those files that show this criterion, exactly as they are written'),
  preserves: z
    .boolean()
    .optional()
    .describe('true when the criterion keeps existing behaviour, so its tests pass before the change too'),
  untestable: text.optional().describe('In place of files: why no automated test can show it'),
  note: text
    .optional()
    .describe('A caveat, such as a part that is not tested, or a test left failing because the source is wrong'),
});
export const testsSchema = z.object({ covers: z.array(coverSchema) });
export type Cover = z.infer<typeof coverSchema>;

export const notesSchema = z.object({
  caveats: z.array(text).max(20).optional().describe('What the person should know before they trust this work'),
  needed_edits: z
    .array(
      z.object({
        paths: z.array(text).min(1),
        test: text.describe('One test file that passes with these edits and fails without'),
      }),
    )
    .optional()
    .describe('Edits outside your area that the work depends on'),
  disputes: z
    .array(z.object({ point: z.int().positive(), reason: text.describe('Why it is wrong, with evidence') }))
    .max(10)
    .optional()
    .describe('Points from the last verdict that you left unsatisfied because they are wrong'),
});
export type Notes = z.infer<typeof notesSchema>;

const issueSchema = z.object({
  location: text.describe('A file, with a line or a name where that helps'),
  problem: text,
  required: text.describe('What must be true for this point to be satisfied, in terms that the next verdict can check'),
});
export type Issue = z.infer<typeof issueSchema>;

export const verdictSchema = z.object({
  status: z.enum(['passed', 'failed']),
  criteria: z.array(z.object({ criterion, met: z.boolean(), evidence: text.describe('What you saw, and where') })),
  category: text.optional().describe('When failed: whose fault it is'),
  issues: z.array(issueSchema).max(50).optional().describe('When failed: everything that must change'),
  unfinishable: text.optional().describe('Why more attempts cannot help. The run then stops for a person'),
  expectations: tiesSchema,
  extend_scope: z
    .array(
      z.object({
        path: text,
        reason: text,
        quote: text
          .optional()
          .describe(
            "For a path that the story leaves alone: the person's reason, word for word. `reason` then says why this edit does not touch it",
          ),
      }),
    )
    .optional()
    .describe('Paths outside the scope that the work needs'),
  guidance: z
    .array(z.object({ point: z.int().positive(), met: z.boolean() }))
    .optional()
    .describe('For each point from the last verdict: whether it is satisfied'),
  warning_answers: warningAnswersSchema,
  ...verdictOnFindings,
});
export type Verdict = z.infer<typeof verdictSchema>;
