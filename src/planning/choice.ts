import { z } from 'zod';
import { UserError } from '../platform/errors.js';
import { oneLine } from '../platform/text.js';
import { hasOutput, type Pipeline } from '../project/pipelines/schema.js';

export const CHOICE_FILE = 'choice.json';

export interface Choice {
  pipeline: string;
  reason: string;
  /** What tests must keep true from now on. Absent when the work adds no such thing. */
  promise?: string;
}

export function choiceShape(pipelines: string[]): Record<string, unknown> {
  const text = z.string().min(1);
  const { $schema, ...shape } = z.toJSONSchema(
    z.looseObject({
      adds_promise: z.boolean(),
      promise: z.string().optional().describe('If it adds one: the promise, in one sentence'),
      pipeline: z.enum(pipelines),
      reason: text.describe('One or two sentences, for the person'),
    }),
  );
  return shape;
}

/** `text` must already have been validated against `choiceShape`. */
export function choiceIn(text: string): Choice {
  const { pipeline, reason, promise, adds_promise } = JSON.parse(text) as Choice & { adds_promise: boolean };
  return { pipeline, reason, ...(adds_promise && { promise: promise?.trim() || reason }) };
}

export const hasTester = ({ stages }: Pipeline): boolean => stages.some((stage) => hasOutput(stage, 'tests'));

export function refuseUnkeptPromise(
  promise: string | undefined,
  chosen: Pipeline,
  all: Pipeline[],
  again: string,
): void {
  if (promise === undefined || hasTester(chosen)) return;
  const able = all.filter(hasTester).map(({ name }) => name);
  throw new UserError(
    `This work adds a promise that tests must keep true: ${oneLine(promise, 400)}\nThe ${chosen.name} pipeline has no tester, so nothing would write those tests.`,
    {
      next:
        able.length > 0
          ? `Go on with \`${again} --pipeline NAME\`, naming one that has: ${able.join(', ')}.`
          : `No pipeline of this project has one. Add it in .harness/pipelines/, and go on with \`${again} --pipeline NAME\`.`,
    },
  );
}
