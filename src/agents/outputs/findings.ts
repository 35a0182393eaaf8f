import { z } from 'zod';
import { CATEGORIES, levelSchema, severitySchema } from '../../project/config/triage.js';

const text = z.string().trim().min(1).max(8000);
const path = z.string().trim().min(1).max(500);

export const findingSchema = z.object({
  about: z
    .enum(['change', 'surroundings'])
    .describe('`change`: this story made it so. `surroundings`: it was so before'),
  title: z.string().trim().min(1).max(200),
  body: text.describe('Open with a paragraph for someone who knows the project and nothing of this run'),
  category: z.enum(CATEGORIES),
  severity: severitySchema.describe('3 is the gravest, and needs high confidence'),
  confidence: levelSchema,
  paths: z.array(path).max(50).describe('Files, without line numbers'),
  line: z
    .int()
    .positive()
    .optional()
    .catch(undefined)
    .describe('The line in the first of `paths`, as that file is now'),
  same_as: text
    .optional()
    .describe('The id or key of a listed finding that this repeats. Without it, this counts as another'),
  slug: text.optional().describe('A few words that name it. Default: from the title'),
  effort: z.enum(['S', 'M', 'L']).optional(),
  pipeline: text.optional().describe('The pipeline that a story for it would use'),
  area: text.optional().describe('Default: from the paths'),
  not_in_scope: text.optional().describe('What a story for it should leave alone'),
});
export type Finding = z.infer<typeof findingSchema>;

const confirmationSchema = z.object({ id: text, evidence: text.describe('What you saw that shows it is fixed') });

export const inspectionSchema = z.object({
  findings: z.array(findingSchema).max(50),
  repaired: z.array(confirmationSchema).optional().describe('Listed findings that are now fixed'),
});
export type Inspection = z.infer<typeof inspectionSchema>;

const choiceSchema = z.object({
  decision: text,
  precedent: z
    .object({ path, quote: text.describe('Copied exactly, and at least ten characters') })
    .optional()
    .describe("Where the project's standards, documents or code, before this story, made the same choice"),
  reasoning: text,
  confidence: levelSchema,
  cost_of_mistake: levelSchema,
  if_wrong: text.optional().describe('What a mistake would cost, in words'),
});
export type Choice = z.infer<typeof choiceSchema>;

const fixSchema = z.object({
  needs: z.enum(['wording', 'behaviour', 'test']).describe('`test`: a new test as well'),
  paths: z.array(path).min(1).describe('The files to change. The stages that own them do it'),
  required: text.describe('What must be true for it to count as fixed'),
  assert: text.optional().describe('With `test`: what that test is to assert'),
  choice: choiceSchema.optional().describe('When the fix makes a design choice that the story did not'),
});
export type Fix = z.infer<typeof fixSchema>;

const handling = { fix: fixSchema.optional(), drop: text.optional().describe('Why it is not worth fixing') };

/** The fields of a verdict that are about findings. */
export const verdictOnFindings = {
  findings: z
    .array(findingSchema.extend(handling))
    .max(50)
    .optional()
    .describe('Small faults that do not fail the work. One about the change needs `fix` or `drop`'),
  weighed: z
    .array(
      z.object({
        id: text,
        ...handling,
        repaired: text.optional().describe('What you saw that shows it is fixed'),
        disagree: text.optional().describe('Why the design choice made for it is wrong. It is then undone'),
      }),
    )
    .optional()
    .describe('One entry for each open finding, with one of `fix`, `drop`, `repaired` and `disagree`'),
};

export const rulingSchema = z.object({
  ruling: z
    .enum(['upheld', 'overruled', 'escalated'])
    .describe(
      "`upheld`: the verifier's demand stands. `overruled`: it is set aside. `escalated`: a person must decide",
    ),
  reason: text,
});
export type Ruling = z.infer<typeof rulingSchema>;
