import { inStory } from '../app-checks.js';
import { z } from 'zod';
import { pathWithReason, prose } from '../../platform/yaml/shape.js';
import { closingFields, plannedFields } from './planned-fields.js';

/** A verdict gives evidence for every criterion, and has to fit in one output file. */
export const MAX_CRITERIA = 200;

const name = z.string().trim().min(1);
const text = prose.trim().min(1);
const texts = z.array(text);
const paths = z.array(pathWithReason.trim().min(1));

/** An id must be safe as a folder's name and as the end of a branch's name. */
export const storyIdSchema = z
  .string()
  .max(100)
  .regex(
    /^(?!.*(\.\.|\.lock$|\.$))[A-Za-z0-9][\w.-]*$/,
    'letters, digits, ".", "_" and "-", starting with a letter or digit',
  );

const plannedChange = z.strictObject({
  file: name,
  reason: text.optional(),
  stage: name.optional(),
  reverting_breaks_the_suite: text.optional(),
});

export const storySchema = z.strictObject({
  story: z.strictObject({
    id: storyIdSchema,
    title: text,
    description: prose.optional(),
    workflow: name.optional(),
  }),
  ...plannedFields,
  acceptance_criteria: texts.min(1).max(MAX_CRITERIA).describe('Numbered from 1 in the order written'),
  app: inStory.appSchema.optional().describe('How to start the app. Needed for requests and browser checks'),
  checks: z
    .array(inStory.checkSchema)
    .max(40)
    .optional()
    .describe('Run in order on the base and with the change, where each must pass'),
  context: prose.optional().describe('Background for the agents. Nothing in it is judged'),
  tasks: texts.optional(),
  verification_requirements: texts.optional(),
  constraints: texts.optional(),
  scope: z.strictObject({ modify: paths.optional(), do_not_modify: paths.optional() }).optional(),
  technical_plan: z
    .union([
      prose,
      z.strictObject({
        implementation_steps: texts.optional(),
        likely_file_changes: z.array(plannedChange).optional(),
      }),
    ])
    .optional(),
  stage_exceptions: z.array(z.strictObject({ stage: name, create: name, reason: text })).optional(),
  gaps_left: texts.optional(),
  brief_key: name.optional(),
  mandate: z.record(z.string(), z.union([z.string(), z.record(z.string(), z.string())])).optional(),
  depends_on: z.array(storyIdSchema).optional().describe('The ids of the stories that this one is built on'),
  pipeline: name.optional().describe("Default: the config's pipeline"),
  removes_tests: z.array(name).optional().describe('Test files or test names that may go'),
  no_failing_test: text.optional().describe('Why the source may change with no test that fails without it'),
  ...closingFields,
});
export type Story = z.infer<typeof storySchema>;

const FILLER = new Set(
  `a all an applicable apply at default disabled does empty enabled everywhere exception exceptions false given here later
  n na needed never nil no none nope not nothing nowhere null of off on out reason required scope set skip tbd thanks the
  todo true undefined unknown used waived waiver x y yes yet`.split(/\s+/),
);

/** False for words that fill a field and say nothing, such as "none". */
export const saysSomething = (text = ''): boolean =>
  (text.toLowerCase().match(/\p{L}+/gu) ?? []).some((word) => !FILLER.has(word));
