import { z } from 'zod';
import { effortSchema, guardRulesSchema, skillName } from '../config/schema.js';

const name = z.string().regex(/^[a-z][a-z0-9-]*$/, 'lower-case letters, digits and "-"');
const text = z.string().trim().min(1);

/** The kinds of file that a stage may be given to write. */
const areaSchema = z.enum(['source', 'tests', 'manifests', 'documents', 'prose']);
export type Area = z.infer<typeof areaSchema>;

/** What a pipeline has to know of a gate. The gates depend on this folder, so callers pass their list in. */
export interface KnownGate {
  /** The key under `gates` in a pipeline, and the name in logs and reports. Runs store it. */
  name: string;
  /** A pipeline with this gate must have a stage with this kind of output. */
  needsOutput?: Extract<Output['schema'], string>;
}

const gateOwner = z.strictObject({ owner: name });
const GATES_DESCRIPTION = 'The gates that run, and who fixes each by default';

const outputSchema = z.strictObject({
  file: z.string().regex(/^\w[\w.-]*$/, 'a plain file name'),
  schema: z
    .union([
      z.enum([
        'text',
        'tests',
        'verdict',
        'notes',
        'findings',
        'ruling',
        'story',
        'spec',
        'contract',
        'review',
        'scorecard',
        'analysis',
      ]),
      z.record(z.string(), z.unknown()),
    ])
    .describe('A built-in shape, or a JSON Schema written in place'),
  optional: z.boolean().default(false),
});
export type Output = z.infer<typeof outputSchema>;

export const stageSchema = z.strictObject({
  name,
  prompt: z.string().regex(/^\w[\w.-]*\.md$/, 'the name of a Markdown file in prompts/ or .harness/prompts/'),
  outputs: z.array(outputSchema).min(1),
  writes: z.array(areaSchema).default([]).describe('What the stage may change. A judging stage changes nothing'),
  beside: name.optional().describe('The stage before it, at the same time as which it takes its turn'),
  effort: effortSchema,
  effort_reason: text,
  tools: z.array(text).min(1),
  max_reruns: z.int().nonnegative().describe('Further turns after a dead process or a bad output'),
  scores: z
    .strictObject({ of: z.enum(['code', 'app', 'interface']), dimensions: z.array(text).min(1) })
    .optional()
    .describe("For a build's judge, which is blind: what it is shown, and what it scores"),
  resolves: z.boolean().optional().describe('It has a turn only when a refresh meets conflicts'),
  skills: z.array(skillName).optional().describe('Instructions from .harness/skills/ that its prompt includes'),
  may_run_suite: z.boolean().default(false),
  guard: guardRulesSchema.optional(),
});
export type Stage = z.infer<typeof stageSchema>;

export const pipelineSchema = z.strictObject({
  description: text,
  max_widenings: z.int().nonnegative().default(5).describe('How many paths the verifier may add to the scope'),
  passes: z
    .strictObject({ correction: z.int().nonnegative().default(2), repair: z.int().nonnegative().default(2) })
    .prefault({})
    .describe('Extra rounds that fix small faults after the work has passed: in wording, and in behaviour'),
  needs_failing_test: z
    .boolean()
    .optional()
    .describe('Work that changes no behaviour is red under `fails-before`, where it would otherwise be unproven'),
  stages: z.array(stageSchema).min(2),
  routes: z
    .record(name, z.strictObject({ stage: name, when: text }))
    .describe("A failed verdict's category, and who fixes it"),
  gates: z.record(z.string(), gateOwner).describe(GATES_DESCRIPTION),
});

/** The schema that accepts only the names of these gates. */
export const pipelineSchemaWith = (gates: KnownGate[]): z.ZodType<Omit<Pipeline, 'name'>> =>
  pipelineSchema.extend({
    gates: z.partialRecord(z.enum(gates.map((gate) => gate.name)), gateOwner).describe(GATES_DESCRIPTION),
  }) as z.ZodType<Omit<Pipeline, 'name'>>;

export type Pipeline = z.infer<typeof pipelineSchema> & { name: string };

export const hasOutput = (stage: Stage, schema: Output['schema']): boolean =>
  stage.outputs.some((output) => output.schema === schema);

/** Writing stages run in order, and their work becomes the candidate commit. The other stages read that commit. */
export const isWriter = (stage: Stage): boolean => stage.writes.length > 0;
export const isJudge = (stage: Stage): boolean => hasOutput(stage, 'verdict');
export const isResolver = (stage: Stage): boolean => stage.resolves === true;
/** The adjudicator gets a turn only when a stage disputes a verdict. */
export const isAdjudicator = (stage: Stage): boolean => hasOutput(stage, 'ruling');

/** A refreshed story is exempt: it has passed once, and its new base may already have its behaviour. */
export const needsFailingTest = (pipeline: Pipeline, run: { refresh?: unknown; refreshes?: unknown }): boolean =>
  Boolean(pipeline.needs_failing_test) && !run.refresh && !run.refreshes;

export function stageNamed(pipeline: Pipeline, wanted: string): Stage {
  const stage = pipeline.stages.find((candidate) => candidate.name === wanted);
  if (!stage) throw new Error(`The ${pipeline.name} pipeline has no stage named ${wanted}.`);
  return stage;
}
