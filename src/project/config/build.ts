import { z } from 'zod';

const on = (what: string): z.ZodDefault<z.ZodBoolean> => z.boolean().default(true).describe(what);

export const buildSettingsSchema = z.strictObject({
  max_sprints: z.int().positive().default(10),
  max_rounds: z.int().positive().default(5).describe("Rounds of a contract's negotiation"),
  max_attempts: z.int().positive().default(5).describe('Attempts at one sprint'),
  pass_score: z.number().min(0).max(10).default(8).describe('What every dimension must reach, of 10'),
  clean_attempts: z.boolean().default(false).describe("Every attempt begins at the sprint's start"),
  accept_contracts: z.boolean().default(false).describe('Take the last draft when no agreement is reached'),
  on_failure: z.enum(['ask', 'skip', 'stop']).default('ask').describe("What to do when a sprint's attempts run out"),
  planner: on('false makes the goal itself the one sprint'),
  sprints: on("false does all the spec's criteria in one pass"),
  negotiation: on("false takes the author's first draft"),
  evaluator: on('false lets the gates decide alone'),
  sprints_dir: z.string().trim().min(1).default('docs/sprints').describe("Where each sprint's papers are committed"),
  branch_prefix: z.string().trim().min(1).default('build/'),
});
export type BuildSettings = z.infer<typeof buildSettingsSchema>;

/** What a build was asked to do. `settings` are the config's, overridden by the flags. */
export interface BuildOrder {
  goal: string;
  settings: BuildSettings;
  /** The flags as given, kept so that they can be applied again when the config is read again. */
  flags: Partial<BuildSettings>;
  /** The spec needs no approval. */
  yes: boolean;
}

/** A placeholder for the test command of a project that has none until a contract supplies one. */
export const NO_SUITE = 'false # no test_command yet';

// The templates of the documents that are committed for each sprint. Agents' text in them is escaped as in a report, so
// that it cannot act as Markdown.

export const PAPER_TEMPLATES = { contract: 'papers/contract.md', brief: 'papers/execution-brief.md' };

/** The placeholders that the template of a sprint's document may use. */
export const PAPER_PLACEHOLDERS = [
  'sprint',
  'objective',
  'why',
  'in_scope',
  'out_of_scope',
  'invariants',
  'criteria',
  'verification',
  'evidence',
  'test_requirements',
  'exit_criteria',
  'references',
] as const;
