import { z } from 'zod';
import { parseJson } from '../../../platform/json.js';
import { maybe } from '../events.js';

const text = maybe(z.string());
const number = maybe(z.number());
const flag = maybe(z.boolean());

const blockSchema = z.object({
  type: text,
  text,
  name: text,
  input: maybe(z.record(z.string(), z.unknown())),
  content: maybe(z.union([z.string(), z.array(z.object({ text }))])),
  is_error: flag,
  tool_use_id: text,
});
const message = z.object({ model: text, content: z.array(blockSchema).catch([]) });

const limitsSchema = z.object({
  status: text,
  rateLimitType: text,
  resetsAt: number,
  utilization: number,
  isUsingOverage: flag,
  unifiedWindows: maybe(z.record(z.string(), z.object({ utilization: number, resetsAt: number }))),
});

const modelUseSchema = z.object({
  costUSD: number,
  costBasis: text,
  inputTokens: number,
  outputTokens: number,
  cacheReadInputTokens: number,
  cacheCreationInputTokens: number,
});
const costs = maybe(z.record(z.string(), modelUseSchema));
const resultSchema = z.object({
  type: z.literal('result'),
  subtype: text,
  is_error: flag,
  result: text,
  errors: maybe(z.array(z.string())),
  api_error: text,
  api_error_status: number,
  terminal_reason: text,
  stop_reason: text,
  permission_denials: maybe(
    z.array(z.object({ tool_name: text, tool_use_id: text, tool_input: maybe(z.record(z.string(), z.unknown())) })),
  ),
  total_cost_usd: number,
  modelUsage: costs,
  model_usage_since_last_result: costs,
});

const systemSchema = z.object({
  type: z.literal('system'),
  subtype: text,
  hook_event: text,
  exit_code: number,
  stderr: text,
  content: text,
  error: text,
  error_status: number,
  attempt: number,
  max_retries: number,
});

const lineSchema = z.discriminatedUnion('type', [
  systemSchema,
  resultSchema,
  z.object({ type: z.literal('assistant'), message, error: text, parent_tool_use_id: text }),
  z.object({ type: z.literal('user'), message }),
  z.object({ type: z.literal('rate_limit_event'), rate_limit_info: limitsSchema }),
  z.object({ type: z.literal('stream_event') }),
]);

export type Line = z.infer<typeof lineSchema>;
export type Block = z.infer<typeof blockSchema>;
export type Limits = z.infer<typeof limitsSchema>;
export type ModelUse = z.infer<typeof modelUseSchema>;
export type Result = z.infer<typeof resultSchema>;
export type SystemLine = z.infer<typeof systemSchema>;

/** The model named on a message that the CLI wrote itself. */
export const CLI_AUTHOR = '<synthetic>';

/** Parses one line of `--output-format stream-json`. Returns undefined for the kinds of line that are not used. */
export function parseLine(line: string): Line | undefined {
  return lineSchema.safeParse(parseJson(line)).data;
}

export function textOf(blocks: { text?: string }[]): string {
  return blocks.flatMap((block) => block.text ?? []).join('\n');
}
