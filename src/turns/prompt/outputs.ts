import { z } from 'zod';
import { BLOCKED_FILE, schemaOf } from '../../agents/outputs/check.js';
import type { RequiredOutputs } from '../../agents/outputs/required.js';
import type { Notes, Verdict } from '../../agents/outputs/schemas.js';
import { code, fenced, paragraphs, section, type Part } from '../../platform/markdown/compose.js';
import { plural } from '../../platform/text.js';
import type { Output } from '../../project/pipelines/schema.js';

const MAX_EXAMPLE_CRITERIA = 20;
/** This is far more than any agent writes in one field. */
const MAX_TEXT = 8000;

const json = (value: unknown): string => fenced(JSON.stringify(value), 'json');

/** The JSON Schema of what the engine enforces, without the keywords that tell an agent nothing. */
function shapeOf(schema: Exclude<Output['schema'], 'text' | 'story'>): string {
  if (typeof schema !== 'string') return json(schema);
  const shape = JSON.stringify(z.toJSONSchema(schemaOf(schema), { io: 'input' }), (key, value: unknown) =>
    key === '$schema' ||
    key === 'minLength' ||
    (key === 'maxLength' && value === MAX_TEXT) ||
    value === Number.MAX_SAFE_INTEGER
      ? undefined
      : value,
  );
  return fenced(shape, 'json');
}

function guideTo(
  schema: Exclude<Extract<Output['schema'], string>, 'text' | 'story'>,
  { criteria, categories, pipelines, maxSprints, scores, ties = [] }: RequiredOutputs,
): Part[] {
  const numbers = Array.from({ length: Math.min(criteria, MAX_EXAMPLE_CRITERIA) }, (_, index) => index + 1);
  const each = `The story has ${plural(criteria, 'criterion', 'criteria')}, and each needs an entry`;
  const least = criteria > numbers.length ? `For the first ${numbers.length}:` : 'The least that is valid:';
  switch (schema) {
    case 'tests':
      return [
        `${each}, with \`files\` that exist and the \`tests\` in them that show it, or with \`untestable\`. For example:`,
        json({ covers: numbers.map((criterion) => ({ criterion, files: ['path/of/a/test'], tests: ['its title'] })) }),
      ];
    case 'notes':
      return [
        'Only if you had to edit a file that is not yours to change. Name one test file that passes with that edit and fails without it. The engine then runs just that file, in place of the whole suite, to see that the work depends on the edit.',
        json({ needed_edits: [{ paths: ['path/of/the/edit'], test: 'path/of/a/test' }] } satisfies Notes),
        'Or if you were given a point to satisfy and have checked that it is wrong. An adjudicator then rules on it, once. A point from a gate cannot be disputed.',
        json({ disputes: [{ point: 1, reason: '...' }] } satisfies Notes),
      ];
    case 'findings':
      return [
        'With nothing to report, write this. Only a valid list counts as an inspection:',
        json({ findings: [] }),
        `Leave \`pipeline\` out unless one of these plainly fits the fix: ${pipelines.map(code).join(', ')}. \`same_as\` and \`repaired\` apply only when findings are listed above.`,
      ];
    case 'spec':
      return [
        `At most ${maxSprints} sprints. The least that is valid:`,
        json({
          title: '...',
          description: '...',
          sprints: [{ title: '...', criteria: ['...'] }],
          components: ['...'],
          data_flow: '...',
          edge_cases: ['...'],
        }),
      ];
    case 'contract':
      return [
        'The least that is valid. A good contract fills in the other fields too:',
        json({ objective: '...', profile: 'command', criteria: ['...'], checks: [{ command: '...' }] }),
      ];
    case 'review':
      return [json({ agreed: true }), 'or', json({ agreed: false, objections: ['...'] })];
    case 'scorecard':
      return [
        'Its shape, with a score for each dimension:',
        json({
          scores: Object.fromEntries(scores?.dimensions.map((name) => [name, 5]) ?? []),
          ...(scores?.of !== 'interface' && {
            criteria: numbers.map((criterion) => ({ criterion, met: false, evidence: '...' })),
          }),
          lost: { [scores?.dimensions[0] ?? 'dimension']: '...' },
          feedback: ['...'],
        }),
      ];
    case 'analysis':
      return ['With no pattern to report, write this:', json({ patterns: [] })];
    case 'ruling':
      return [json({ ruling: 'upheld', reason: '...' })];
    case 'verdict':
      return [
        `${each}. ${least}`,
        json({
          status: 'passed',
          criteria: numbers.map((criterion) => ({ criterion, met: true, evidence: '...' })),
          ...(ties.length > 0 && { expectations: ties.slice(0, 1).map((id) => ({ id, criterion: 1, reason: '...' })) }),
        } satisfies Verdict),
        ties.length > 1 && `Each of the ${ties.length} changed expectations needs such an entry.`,
        `A failed verdict adds \`issues\`, and a \`category\`: ${categories.map(code).join(' or ')}.`,
      ];
  }
}

function described({ file, schema, optional }: Output, required: RequiredOutputs): string {
  const heading = `### ${code(file)}${optional ? ' (optional)' : ''}`;
  if (schema === 'text') return paragraphs(heading, 'Markdown, not empty.');
  if (schema === 'story') return paragraphs(heading, 'The story, in the form given above.');
  return paragraphs(
    heading,
    ...(typeof schema === 'string' ? guideTo(schema, required) : []),
    'Its schema:',
    shapeOf(schema),
  );
}

/** A short reminder is enough for a conversation that has already had the whole section. */
export function outputsReminder(required: RequiredOutputs, dir: string): string {
  const files = required.outputs.filter(({ optional }) => !optional).map(({ file }) => code(file));
  return `Your outputs (${files.join(', ')}, or ${code(BLOCKED_FILE)}) still go in ${code(dir)}. Run \`storyrun check\` before you end.`;
}

export function outputsSection(required: RequiredOutputs, dir: string): string {
  // A task run has no criteria and no retries.
  const isJudged = required.criteria > 0 || required.maxSprints !== undefined;
  return section(
    '## Your outputs',
    `Write these files in ${code(dir)} (also \`$STORYRUN_OUTPUTS\`). The engine reads them, and not your last message. Run \`storyrun check\` before you end: it says whether they will be accepted.`,
    ...required.outputs.map((output) => described(output, required)),
    '### The way out',
    `If the work cannot honestly be done, because ${isJudged ? 'the criteria contradict each other, it needs something that you may not change or cannot get,' : 'it needs something that you cannot get'} or a person must decide, write ${code(BLOCKED_FILE)} there instead and stop. Say what stands in the way and what the person should do. That ${isJudged ? 'spends no retry, and ' : ''}is always better than work that only looks finished.`,
    json({ reason: '...' }),
  );
}
