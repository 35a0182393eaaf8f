import { z } from 'zod';

export const NOTICE_EVENTS = ['completed', 'escalated', 'paused', 'waiting', 'watcher', 'digest', 'schedule'] as const;

export const notifySchema = z.strictObject({
  on: z
    .array(z.enum(NOTICE_EVENTS))
    .default([...NOTICE_EVENTS])
    .describe('What is worth a notice'),
  desktop: z.boolean().default(true).describe('Show notices on the desktop, if the shell has one'),
  webhook: z
    .string()
    .regex(/^(https?:\/\/|\$\{\w+\})\S*$/, 'an http(s) URL, or ${NAME} for a variable that holds one')
    .optional()
    .describe('Gets each notice by POST; ${NAME} is expanded'),
  webhook_format: z.enum(['json', 'slack']).optional().describe('Default: slack for hooks.slack.com, else json'),
  timeout_seconds: z.number().positive().default(30).describe('For notify_command, and for one request'),
});
export type NotifySettings = z.infer<typeof notifySchema>;
