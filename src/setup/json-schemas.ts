import { z } from 'zod';
import * as outputs from '../agents/outputs/schemas.js';
import { GATES } from '../gates/index.js';
import { checklistSchema } from '../planning/checklist.js';
import { configSchema } from '../project/config/schema.js';
import { pipelineSchemaWith } from '../project/pipelines/schema.js';
import { storySchema } from '../project/stories/schema.js';

const WRITTEN_BY_PEOPLE = {
  config: configSchema,
  story: storySchema,
  pipeline: pipelineSchemaWith(GATES),
  checklist: checklistSchema,
};

/** The text of each file in schemas/, by its name. */
export function jsonSchemas(): Record<string, string> {
  const ofAgents = Object.entries<unknown>(outputs).flatMap(([name, schema]) =>
    schema instanceof z.ZodType ? [[name.replace(/Schema$/, ''), toJson(schema, false)] as const] : [],
  );
  const ofPeople = Object.entries(WRITTEN_BY_PEOPLE).map(([name, schema]) => [name, toJson(schema, true)] as const);
  return Object.fromEntries([...ofPeople, ...ofAgents].map(([name, text]) => [`${name}.json`, text]));
}

function toJson(schema: z.ZodType, allowOneForList: boolean): string {
  // Draft 7 is the newest that every editor's YAML support reads.
  const json = z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema }) {
      const { type, items } = jsonSchema as { type?: string; items?: { type?: string } };
      if (allowOneForList && type === 'array' && items?.type === 'string')
        Object.assign(jsonSchema, { type: ['array', 'string'] });
    },
  });
  return `${JSON.stringify(json, null, 2)}\n`;
}
