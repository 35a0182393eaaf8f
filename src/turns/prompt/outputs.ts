import { join } from 'node:path';
import { z } from 'zod';
import { BLOCKED_FILE, schemaOf } from '../../agents/outputs/check.js';
import type { RequiredOutputs } from '../../agents/outputs/required.js';
import { code, paragraphs, section, type Part } from '../../platform/markdown/compose.js';
import type { Output } from '../../project/pipelines/schema.js';
import type { Rendered } from './fit.js';
import {
  exampleCriteria,
  findingsGuide,
  json,
  notesGuide,
  testsGuide,
  verdictGuide,
  type Occasions,
} from './story-outputs.js';
import { CHECKS_ARE_RUN } from './failed-checks.js';

/** This is far more than any agent writes in one field. */
const MAX_TEXT = 8000;

/** The JSON Schema of what the engine enforces, without the keywords that tell an agent nothing. */
function shapeOf(schema: Exclude<Extract<Output['schema'], string>, 'text' | 'story'>): unknown {
  const shape = JSON.stringify(z.toJSONSchema(schemaOf(schema), { io: 'input' }), (key, value: unknown) =>
    key === '$schema' ||
    key === 'minLength' ||
    (key === 'maxLength' && value === MAX_TEXT) ||
    value === Number.MAX_SAFE_INTEGER
      ? undefined
      : value,
  );
  return JSON.parse(shape);
}

function guideTo(
  schema: Output['schema'],
  required: RequiredOutputs,
  occasions: Occasions,
  schemaFile: string,
): Part[] {
  if (typeof schema !== 'string') return ['Its schema:', json(schema)];
  const { criteria, maxSprints, scores } = required;
  switch (schema) {
    case 'text':
      return ['Markdown, not empty.'];
    case 'story':
      return ['The story, or all the stories of a split, in the form given above.'];
    case 'tests':
      return testsGuide(required);
    case 'notes':
      return notesGuide(occasions);
    case 'findings':
      return findingsGuide(occasions, schemaFile);
    case 'verdict':
      return verdictGuide(required, occasions, schemaFile);
    case 'ruling':
      return [json({ ruling: 'upheld', reason: '...' }), '`ruling` is `upheld`, `overruled` or `escalated`.'];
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
        ...withSchema(schema),
      ];
    case 'contract':
      return [
        'The least that is valid. A good contract fills in the other fields too:',
        json({ objective: '...', profile: 'command', criteria: ['...'], checks: [{ command: '...' }] }),
        ...withSchema(schema),
      ];
    case 'review':
      return [json({ agreed: true }), 'or', json({ agreed: false, objections: ['...'] }), ...withSchema(schema)];
    case 'scorecard':
      return [
        'Its shape, with a score for each dimension:',
        json({
          scores: Object.fromEntries(scores?.dimensions.map((name) => [name, 5]) ?? []),
          ...(scores?.of !== 'interface' && {
            criteria: exampleCriteria(criteria).map((criterion) => ({ criterion, met: false, evidence: '...' })),
          }),
          lost: { [scores?.dimensions[0] ?? 'dimension']: '...' },
          feedback: ['...'],
        }),
        ...withSchema(schema),
      ];
    case 'analysis':
      return ['With no pattern to report, write this:', json({ patterns: [] }), ...withSchema(schema)];
  }
}

const withSchema = (schema: Parameters<typeof shapeOf>[0]): Part[] => ['Its schema:', json(shapeOf(schema))];

/** A short reminder is enough for a conversation that has already had the whole section. */
export function outputsReminder(required: RequiredOutputs, dir: string): string {
  const files = required.outputs.filter(({ optional }) => !optional).map(({ file }) => code(file));
  return `Your outputs (${files.join(', ')}, or ${code(BLOCKED_FILE)}) still go in ${code(dir)}. Run \`storyrun check\` before you end.`;
}

/** `dir` is where the outputs go. The two long schemas are files in `inputsDir`, since few turns need their rest. */
export function outputsSection(
  required: RequiredOutputs,
  occasions: Occasions,
  dir: string,
  inputsDir: string,
): Rendered {
  const files: Rendered['files'] = {};
  const described = required.outputs.map(({ file, schema, optional }) => {
    const schemaFile = join(inputsDir, `schema-${file}`);
    if (schema === 'verdict' || schema === 'findings')
      files[schemaFile] = `${JSON.stringify(shapeOf(schema), null, 1)}\n`;
    return paragraphs(
      `### ${code(file)}${optional ? ' (optional)' : ''}`,
      ...guideTo(schema, required, occasions, schemaFile),
    );
  });
  // A task run has no criteria and no retries.
  const isJudged = required.criteria > 0 || required.maxSprints !== undefined;
  // A verdict has `unfinishable` for a story that cannot be done.
  const isAboutStory = isJudged && !required.outputs.some(({ schema }) => schema === 'verdict');
  const text = section(
    '## Your outputs',
    `Write these files in ${code(dir)} (also \`$STORYRUN_OUTPUTS\`). The engine reads them, and not your last message. Run \`storyrun check\` before you end: it says whether they will be accepted.`,
    occasions.isChecked && CHECKS_ARE_RUN,
    ...described,
    '### The way out',
    `If your job cannot honestly be done, because ${isAboutStory ? 'the criteria contradict each other, it needs something that you may not change or cannot get,' : 'it needs something that you cannot get'} or a person must decide, write ${code(BLOCKED_FILE)} there instead, with what the person should do. That ${isJudged ? 'spends no retry, and ' : ''}is always better than work that only looks finished.`,
    json({ reason: '...' }),
  );
  return { text, files };
}
