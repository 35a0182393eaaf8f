import { z } from 'zod';
import { parseJson } from '../../../platform/json.js';
import { maybe } from '../events.js';

const text = maybe(z.string());
const number = maybe(z.number());
const flag = maybe(z.boolean());

const itemSchema = z.object({
  type: text,
  text,
  message: text,
  status: text,
  command: text,
  aggregated_output: text,
  exit_code: number,
  changes: maybe(z.array(z.object({ path: text, kind: text }))),
  tool: text,
  query: text,
});

const windowSchema = maybe(z.object({ used_percent: z.number(), window_minutes: number, resets_at: z.number() }));
const limitsSchema = z.object({
  primary: windowSchema,
  secondary: windowSchema,
  credits: maybe(z.object({ has_credits: flag, unlimited: flag })),
});

const usage = maybe(z.object({ input_tokens: number, cached_input_tokens: number, output_tokens: number }));
// A code with details is an object whose only key is the code.
const code = maybe(z.union([z.string(), z.record(z.string(), z.unknown()).transform((one) => Object.keys(one)[0])]));

const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.guid() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: itemSchema }),
  z.object({ type: z.literal('turn.completed'), usage }),
  z.object({ type: z.literal('turn.failed'), error: maybe(z.object({ message: text })) }),
  z.object({ type: z.literal('error'), message: text }),
  // The lines below are added by relay.ts.
  z.object({ type: z.literal('storyrun.hooked'), zone: text }),
  z.object({ type: z.literal('storyrun.tokens'), usage }),
  z.object({ type: z.literal('storyrun.limits'), limits: limitsSchema }),
  z.object({ type: z.literal('storyrun.failure'), error: z.object({ codex_error_info: code }) }),
  z.object({ type: z.literal('storyrun.refused'), reason: z.string() }),
  z.object({ type: z.literal('storyrun.sent_back'), fragments: z.array(z.object({ text })) }),
]);

export type Line = z.infer<typeof lineSchema>;
export type Item = z.infer<typeof itemSchema>;
export type Limits = z.infer<typeof limitsSchema>;
export type TokenUsage = NonNullable<z.infer<typeof usage>>;

/**
 * Parses one line of `codex exec --json` or of the relay. Returns undefined for the kinds of line that are not used.
 */
export function parseLine(line: string): Line | undefined {
  return lineSchema.safeParse(parseJson(line)).data;
}
