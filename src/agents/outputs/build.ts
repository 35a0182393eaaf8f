import { z } from 'zod';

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

const name = text.max(200).optional().describe('What it shows');
const contains = z.union([text, texts]).optional().describe('Text that must appear');
const selector = text.describe('A Playwright selector, such as `role=button[name="Add"]` or `#total`');

const browserStepSchema = z.union([
  z.strictObject({ goto: text.describe('A path, from /') }),
  z.strictObject({ click: selector }),
  z.strictObject({ fill: selector, value: z.string() }),
  z.strictObject({ press: text.describe('A key, such as Enter') }),
  z.strictObject({ see: text.describe('Text that must become visible'), within: selector.optional() }),
  z.strictObject({ not_see: text.describe('Text that must not be visible'), within: selector.optional() }),
]);

export type BrowserStep = z.infer<typeof browserStepSchema>;

const checkSchema = z.union([
  z.object({
    name,
    command: text.describe('Through sh -c'),
    exit_code: z.int().optional().describe('Default 0'),
    contains,
  }),
  z.object({
    name,
    request: z.object({
      method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS']).optional(),
      path: text.describe('From /'),
      headers: z.record(z.string(), z.string()).optional(),
      body: z.unknown().optional().describe('A string is sent as it is, anything else as JSON'),
    }),
    status: z.int().optional().describe('Default: any from 200 to 299'),
    contains,
  }),
  z.object({
    name,
    browser: z.array(browserStepSchema).min(1).max(60).describe('Steps in a fresh page, which starts at /'),
    wait_seconds: z.number().positive().max(600).optional().describe('For each step. Default 15'),
  }),
  z.object({ name, file: text.describe('Must exist'), contains }),
]);
export type ContractCheck = z.infer<typeof checkSchema>;

const appSchema = z.object({
  command: text.describe('Starts the app and keeps running. It must listen on 127.0.0.1, at the port in $PORT'),
  ready_path: text.optional().describe('Asked until it answers. Default /'),
  ready_seconds: z.number().positive().max(600).optional().describe('Default 60'),
});
export type App = z.infer<typeof appSchema>;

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
});
export type Scorecard = z.infer<typeof scorecardSchema>;

export type CheckKind = 'command' | 'api' | 'browser' | 'static';

export const kindOf = (check: ContractCheck): CheckKind =>
  'command' in check ? 'command' : 'request' in check ? 'api' : 'browser' in check ? 'browser' : 'static';
export const needsApp = (check: ContractCheck): boolean => ['api', 'browser'].includes(kindOf(check));

/** The commands that come before the first check that needs the app. One of them may be what builds the app. */
export function commandsBeforeApp({ checks }: Pick<Contract, 'checks'>): string[] {
  const first = Math.max(checks.findIndex(needsApp), 0);
  return checks.slice(0, first).flatMap((check) => ('command' in check ? check.command : []));
}

export function nameOf(check: ContractCheck): string {
  if (check.name) return check.name;
  if ('request' in check) return `${check.request.method ?? 'GET'} ${check.request.path}`;
  return 'command' in check ? check.command : 'file' in check ? check.file : 'In the browser';
}

/** What the engine saw when it ran one check. */
export interface CheckResult {
  sprint: number;
  name: string;
  kind: CheckKind;
  passed: boolean;
  /** What was done and its result, cut to a limited length. */
  output: string;
  /** Absolute paths. */
  screenshots: string[];
}
