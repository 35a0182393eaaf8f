// Describes the outputs of a story's stages by example, with only the fields that this turn can use.
import type { RequiredOutputs } from '../../agents/outputs/required.js';
import type { Notes, Verdict } from '../../agents/outputs/schemas.js';
import { bullets, code, fenced, type Part } from '../../platform/markdown/compose.js';
import { plural } from '../../platform/text.js';
import { CATEGORIES } from '../../project/config/triage.js';

const MAX_EXAMPLE_CRITERIA = 20;

/** What a turn has before it. Each makes a field of its outputs usable. */
export interface Occasions {
  /** Points from the last verdict, and whether this stage may dispute one. */
  points: boolean;
  mayDispute: boolean;
  warnings: boolean;
  expectations: boolean;
  openFindings: boolean;
  /** The project's checks run on this stage's work when it ends. */
  isChecked?: boolean;
  /** The scope, or a path that the story leaves alone, can be opened. */
  mayWiden: boolean;
  leftAlone: boolean;
}

export const json = (value: unknown): string => fenced(JSON.stringify(value), 'json');

export const exampleCriteria = (criteria: number): number[] =>
  Array.from({ length: Math.min(criteria, MAX_EXAMPLE_CRITERIA) }, (_, index) => index + 1);

const forEach = (criteria: number): string =>
  `The story has ${plural(criteria, 'criterion', 'criteria')}, and each needs an entry`;

/** A field of a verdict, as it would stand in the file. */
const field = (value: Partial<Verdict>): string => code(JSON.stringify(value).slice(1, -1));

const FINDING = {
  about: 'change',
  title: '...',
  body: '...',
  category: 'correctness',
  severity: 1,
  confidence: 'high',
  paths: ['a/file'],
  line: 1,
} satisfies NonNullable<Verdict['findings']>[number];

const FINDING_VALUES = `\`severity\` is 1 to 3, and 3, the gravest, needs \`high\` confidence (else \`medium\` or \`low\`). \`category\` is one of: ${CATEGORIES.join(', ')}.`;

export const testsGuide = ({ criteria }: RequiredOutputs): Part[] => [
  `${forEach(criteria)}, with \`files\` that exist and the exact titles of the \`tests\` in them that show it:`,
  json({
    covers: exampleCriteria(criteria).map((criterion) => ({
      criterion,
      files: ['path/of/a/test'],
      tests: ['its title'],
    })),
  }),
  'An entry may add `"preserves":true` or have `"untestable":"why"` in place of files. Add a `"note":"..."` only for a caveat, such as a part that is not tested: the person is shown each, from earlier turns too, so repeat none.',
];

export const notesGuide = ({ mayDispute }: Occasions): Part[] => [
  'What you are unsure of or left undone, a sentence each. The person is shown every one, from earlier turns too, so repeat none and leave out what is routine.',
  json({ caveats: ['...'] } satisfies Notes),
  'If you had to edit a file that is not yours to change, name one test file that passes with that edit and fails without it, so that the engine can see that the work depends on the edit.',
  json({ needed_edits: [{ paths: ['path/of/the/edit'], test: 'path/of/a/test' }] } satisfies Notes),
  mayDispute &&
    'Or if you have checked that a point is wrong, and left it unsatisfied. Give evidence: an adjudicator rules on it, once. A point from a gate cannot be disputed.',
  mayDispute && json({ disputes: [{ point: 1, reason: '...' }] } satisfies Notes),
];

export const findingsGuide = ({ openFindings }: Occasions, schemaFile: string): Part[] => [
  json({ findings: [FINDING] }),
  `${FINDING_VALUES} \`line\` is in the first of \`paths\`. With nothing to report, write \`{"findings":[]}\`.`,
  openFindings && 'For listed findings that are now fixed, add `"repaired":[{"id":"F1","evidence":"..."}]`.',
  `Its schema, with optional fields for the backlog, is in ${code(schemaFile)}.`,
];

export function verdictGuide(
  { criteria, categories: [category] }: RequiredOutputs,
  { points, warnings, expectations, openFindings, mayWiden, leftAlone }: Occasions,
  schemaFile: string,
): Part[] {
  const fix = { needs: 'wording' as const, paths: ['a/file'], required: '...' };
  return [
    `${forEach(criteria)}:`,
    json({
      status: 'passed',
      criteria: exampleCriteria(criteria).map((criterion) => ({ criterion, met: true, evidence: '...' })),
    } satisfies Verdict),
    'Add as needed:',
    bullets([
      `To fail: ${field({ status: 'failed', category, issues: [{ location: '...', problem: '...', required: '...' }] })}. \`required\` is a promise: when it is true, you will accept that point.`,
      `If another attempt cannot help, as when the criteria contradict each other or a person must decide, fail with ${field({ unfinishable: 'what the person should do' })}.`,
      points && `For each point from the last verdict: ${field({ guidance: [{ point: 1, met: true }] })}`,
      warnings &&
        `For each warning: ${field({ warning_answers: [{ warning: 1, answer: '...' }] })}. Add \`"outdated":true\` if it is a stage's note that is no longer true.`,
      expectations &&
        `For each changed expectation: ${field({ expectations: [{ id: '...', criterion: 1, reason: '...' }] })}`,
      mayWiden &&
        `To open a file: ${field({ extend_scope: [{ path: 'a/file', reason: '...' }] })}${leftAlone ? ". For one that the story leaves alone, add the person's reason word for word as `quote`, and say in `reason` why the edit does not touch it." : ''}`,
      openFindings &&
        `For each open finding: ${field({ weighed: [{ id: 'F1', drop: 'why' }] })}, or in place of \`drop\` a \`fix\`, \`"repaired":"what you saw"\` or, for a design choice that turned out wrong, \`"disagree":"why"\`.`,
      `Small faults: ${field({ findings: [{ ...FINDING, fix }] })}, or \`"drop":"why"\` in place of \`fix\`. ${FINDING_VALUES}`,
      `A fix \`needs\` \`wording\`, \`behaviour\`, or \`test\`, which adds a new test, with what to \`assert\`. If it makes a design choice that the story did not, it needs a \`choice\` that quotes a precedent from before the story, or it is only filed. The schema gives that form: ${code(schemaFile)}`,
    ]),
  ];
}
