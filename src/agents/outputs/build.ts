import { z } from 'zod';
import { appSchema, checkSchema, type CheckKind } from '../../project/app-checks.js';
import { tiesSchema, warningAnswersSchema } from './on-proof.js';

const text = z.string().trim().min(1).max(8000);
const texts = z.array(text).max(60);

export const specSchema = z.object({
  title: text.max(200),
  description: text,
  sprints: z
    .array(
      z.object({
        title: text.max(200),
        description: text.optional(),
        criteria: texts.min(1).describe('Each can be tested'),
      }),
    )
    .min(1)
    .describe('In the order in which they are built'),
  components: texts.min(1),
  data_flow: text,
  edge_cases: texts.min(1),
});
export type Spec = z.infer<typeof specSchema>;

export const contractSchema = z.object({
  objective: text,
  why: text.optional().describe('What this sprint makes possible'),
  in_scope: texts.optional().describe('Bounds the work. It is not scored'),
  out_of_scope: texts.optional(),
  invariants: texts.optional().describe('What must stay true'),
  criteria: texts.min(1).describe('All that is scored. Numbered from 1'),
  profile: z.enum(['browser', 'command', 'api', 'static', 'mixed']),
  app: appSchema.optional().describe('Needed for requests and browser checks'),
  checks: z
    .array(checkSchema)
    .min(1)
    .max(40)
    .describe('The engine runs them in order, in this sprint and every later one'),
  evidence: texts.optional().describe('What the generator must show in its summary'),
  test_requirements: texts.optional(),
  removes_tests: texts.optional().describe('Test files or test names that may go. Leave it out to keep every test'),
  no_failing_test: text
    .optional()
    .describe('Only if no test could fail without this sprint, as for a change of style alone: the reason'),
  exit_criteria: texts.optional(),
  references: texts.optional().describe('Files that the generator should read'),
  commands: z
    .object({
      test_command: text.describe('Runs the whole suite, and fails when a test does'),
      test_report: text.optional().describe('The JUnit XML file that it writes'),
      setup_command: text.optional().describe('Prepares a fresh clone'),
    })
    .optional()
    .describe('Only for a project that has no test command yet'),
});
export type Contract = z.infer<typeof contractSchema>;

export const reviewSchema = z.object({
  agreed: z.boolean(),
  objections: texts.optional().describe('When not agreed: each says what is wrong and what would settle it'),
});
export type Review = z.infer<typeof reviewSchema>;

export const scorecardSchema = z.object({
  scores: z.record(z.string(), z.number().min(0).max(10)),
  lost: z.record(z.string(), text).optional().describe('For each dimension under 10: why the points were lost'),
  criteria: z.array(z.object({ criterion: z.int().positive(), met: z.boolean(), evidence: text })).default([]),
  feedback: texts.default([]).describe('Each: where, what is wrong, and what would satisfy you'),
  pivot: z.boolean().optional().describe('true when the approach itself is wrong, and the work should start over'),
  expectations: tiesSchema,
  warning_answers: warningAnswersSchema,
});
export type Scorecard = z.infer<typeof scorecardSchema>;

/** What the engine saw when it ran one check. */
export interface CheckResult {
  sprint: number;
  name: string;
  kind: CheckKind;
  passed: boolean;
  /** Whether it passes on the sprint's start too. Absent if it was not run there. */
  passedBefore?: boolean;
  /** What was done and its result, cut to a limited length. */
  output: string;
  /** Absolute paths. */
  screenshots: string[];
}
