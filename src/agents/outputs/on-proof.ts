// What a judge says about the gates' findings. A story's verdict and a build's scorecard both have these fields.
import { z } from 'zod';

const text = z.string().trim().min(1).max(8000);

export const tiesSchema = z
  .array(
    z.object({
      id: text.describe('As listed under changed expectations'),
      criterion: z.int().positive().describe("The criterion's number"),
      reason: text.optional(),
    }),
  )
  .optional()
  .describe('Each changed expectation, tied to the criterion that asks for it');

export const warningAnswersSchema = z
  .array(
    z.object({
      warning: z.int().positive(),
      answer: text,
      outdated: z
        .boolean()
        .optional()
        .catch(undefined)
        .describe("For a stage's note: it is no longer true of the work"),
    }),
  )
  .optional()
  .describe('For each numbered warning: what you found');
