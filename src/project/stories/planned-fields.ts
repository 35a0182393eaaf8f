import { z } from 'zod';
import { prose } from '../../platform/yaml/shape.js';

const name = z.string().trim().min(1);
const text = prose.trim().min(1);

export const GROUNDS = {
  'another-story': "it is another story's",
  pipeline: 'this pipeline cannot do it',
  undecided: 'a decision that it needs is put off',
} as const;

const searched = text.describe('What was searched for, and where');

/** The fields that planning adds to a story. A story that is written by hand needs none of them. */
export const plannedFields = {
  opening: z
    .strictObject({ need: text, change: text, stays: text })
    .optional()
    .describe('For a new reader: the need, the change, and what stays as it is'),
  mentions: z
    .strictObject({
      searched,
      found: z.array(z.strictObject({ file: name, says: text, changes: z.boolean() })),
    })
    .optional()
    .describe('Each place that spells out the behaviour being changed'),
  risks: z
    .array(z.strictObject({ question: name, answer: text, searched: searched.optional() }))
    .optional()
    .describe('An answer to each question of the checklist'),
};

export const closingFields = {
  assumptions: z.array(text).optional().describe('What was decided without asking the person'),
  left_out: z
    .array(
      z.strictObject({
        problem: text,
        ground: z.enum(Object.keys(GROUNDS) as (keyof typeof GROUNDS)[]),
        reason: text.describe("The person's own"),
      }),
    )
    .optional()
    .describe('Nearby problems that the story does not take in'),
  approval: z
    .strictObject({
      by: text,
      at: name,
      how: z.enum(['prompt', 'flag']),
      source: text,
      closes: z.array(name).optional(),
      follows: name.optional(),
    })
    .optional()
    .describe(
      'Written by `storyrun plan`: who approved, when, at the prompt or with --yes, where the request came from, the issues that it closes, and the story before it in a split',
    ),
};
