// What the driver tells its client, which runs inside the job, and what the client prints.
import { z } from 'zod';
import { parseJson } from '../../../platform/json.js';
import type { ServerCommand } from '../../mcp/servers.js';
import type { TurnRequest } from '../driver.js';

type Settings = 'model' | 'effort' | 'tools' | 'writable' | 'conversation' | 'hooks' | 'commandTimeoutMs';

export interface TurnTask extends Pick<TurnRequest, Settings> {
  kind: 'turn';
  servers: ServerCommand[];
  maxCostUsd?: number;
  /** Set for a conversation with the person. */
  terminal?: { promptFile: string; idFile: string; opening?: string; skillsDir?: string };
}
export type Task = TurnTask | { kind: 'examine' };

/** This line only shows that the turn is not idle, and is dropped from the log. */
export const ALIVE_LINE = '{"type":"alive"';

const text = z.string();

/** `during` is the part of the work that failed. `code` is the protocol's error code, or an HTTP status. */
const failureSchema = z.object({
  during: z.enum(['start', 'load', 'model', 'prompt']),
  code: z.number().optional(),
  message: text,
});

const lineSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('alive') }),
  z.object({
    type: z.literal('opened'),
    name: text,
    version: text.optional(),
    model: text.optional(),
    canResume: z.boolean(),
    setsModel: z.boolean(),
    setsEffort: z.boolean(),
  }),
  /** The prompt has been sent in this conversation, and the agent can load it again. */
  z.object({ type: z.literal('resumable'), conversation: text }),
  z.object({ type: z.literal('said'), text }),
  z.object({ type: z.literal('action'), tool: text, detail: text }),
  z.object({ type: z.literal('result'), text, failed: z.boolean() }),
  z.object({ type: z.literal('notice'), text }),
  /** The tokens of one prompt. */
  z.object({ type: z.literal('tokens'), input: z.number(), cached: z.number(), output: z.number() }),
  /** The cost of the whole conversation so far. */
  z.object({ type: z.literal('cost'), usd: z.number() }),
  /** `stop` is the protocol's stop reason, or `over_budget`. `next` says how to log in. */
  z.object({
    type: z.literal('ended'),
    stop: text.optional(),
    failure: failureSchema.optional(),
    next: text.optional(),
  }),
]);

export type Failure = z.infer<typeof failureSchema>;
export type Line = z.infer<typeof lineSchema>;
export type LineOf<T extends Line['type']> = Extract<Line, { type: T }>;

export const parseLine = (line: string): Line | undefined => lineSchema.safeParse(parseJson(line)).data;
