// Helpers with which a driver turns its CLI's output into events.
import type { z } from 'zod';
import { clip, oneLine, printable } from '../../platform/text.js';
import type { AgentEvent } from '../turn-report.js';

const MAX_EVENT_LENGTH = 4000;
const MAX_DETAIL_LENGTH = 500;

/**
 * An optional field. The CLIs change often, so a value of an unexpected shape is treated as absent, and the rest of its
 * line is still used.
 */
export const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> =>
  schema.optional().catch(undefined);

export function eventText(text: string): string {
  return clip(printable(text).trim(), MAX_EVENT_LENGTH);
}

export const notice = (text = ''): AgentEvent[] => (text.trim() ? [{ kind: 'notice', text: eventText(text) }] : []);

export const action = (tool: string, detail = ''): AgentEvent[] => [
  { kind: 'action', tool: oneLine(printable(tool)), detail: oneLine(printable(detail), MAX_DETAIL_LENGTH) },
];
