// The checks that the engine runs on the app, as a build's contract or a story writes them. src/gates/app runs them.
import { z } from 'zod';
import { prose } from '../platform/yaml/shape.js';

function schemasWith(object: typeof z.object, string: z.ZodString) {
  const text = string.trim().min(1).max(8000);
  const texts = z.array(text).max(60);

  const name = text.max(200).optional().describe('What it shows');
  const contains = z.union([text, texts]).optional().describe('Text that must appear');
  const selector = text.describe('A Playwright selector, such as `role=button[name="Add"]` or `#total`');

  const browserStepSchema = z.union([
    z.strictObject({ goto: text.describe('A path, from /') }),
    z.strictObject({ click: selector }),
    z.strictObject({ fill: selector, value: string }),
    z.strictObject({ press: text.describe('A key, such as Enter') }),
    z.strictObject({ see: text.describe('Text that must become visible'), within: selector.optional() }),
    z.strictObject({ not_see: text.describe('Text that must not be visible'), within: selector.optional() }),
  ]);

  const checkSchema = z.union([
    object({
      name,
      command: text.describe('Through sh -c'),
      exit_code: z.int().optional().describe('Default 0'),
      contains,
    }),
    object({
      name,
      request: object({
        method: z.enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS']).optional(),
        path: text.describe('From /'),
        headers: z.record(z.string(), z.string()).optional(),
        body: z.unknown().optional().describe('A string is sent as it is, anything else as JSON'),
      }),
      status: z.int().optional().describe('Default: any from 200 to 299'),
      contains,
    }),
    object({
      name,
      browser: z.array(browserStepSchema).min(1).max(60).describe('Steps in a fresh page, which starts at /'),
      wait_seconds: z.number().positive().max(600).optional().describe('For each step. Default 15'),
    }),
    object({ name, file: text.describe('Must exist'), contains }),
  ]);

  const appSchema = object({
    command: text.describe('Starts the app and keeps running. It must listen on 127.0.0.1, at the port in $PORT'),
    ready_path: text.optional().describe('Asked until it answers. Default /'),
    ready_seconds: z.number().positive().max(600).optional().describe('Default 60'),
  });

  return { checkSchema, appSchema };
}

/** An agent writes a contract as JSON, and a key that is unknown is dropped. */
export const { checkSchema, appSchema } = schemasWith(z.object, z.string());

/** A person writes a story as YAML, so an unknown key is refused as a typo, and `#total` is not read as a comment. */
export const inStory = schemasWith(z.strictObject as typeof z.object, prose);

export type AppCheck = z.infer<typeof checkSchema>;
export type App = z.infer<typeof appSchema>;
export type BrowserStep = Extract<AppCheck, { browser: unknown }>['browser'][number];

export type CheckKind = 'command' | 'api' | 'browser' | 'static';

export const kindOf = (check: AppCheck): CheckKind =>
  'command' in check ? 'command' : 'request' in check ? 'api' : 'browser' in check ? 'browser' : 'static';
export const needsApp = (check: AppCheck): boolean => ['api', 'browser'].includes(kindOf(check));

/** The commands that come before the first check that needs the app. One of them may be what builds the app. */
export function commandsBeforeApp({ checks }: { checks: AppCheck[] }): string[] {
  const first = Math.max(checks.findIndex(needsApp), 0);
  return checks.slice(0, first).flatMap((check) => ('command' in check ? check.command : []));
}

export function nameOf(check: AppCheck): string {
  if (check.name) return check.name;
  if ('request' in check) return `${check.request.method ?? 'GET'} ${check.request.path}`;
  return 'command' in check ? check.command : 'file' in check ? check.file : 'In the browser';
}

/** Requests and pages may go only to the app that the engine started. */
export const isOwnPath = (path: string): boolean => /^\/(?![/\\])[^\s\\]*$/.test(path);

export function checkFaults(check: AppCheck): string[] {
  if ('file' in check) return /^\/|(^|\/)\.\.(\/|$)/.test(check.file) ? ['"file" must lie in the project'] : [];
  const paths =
    'request' in check
      ? [check.request.path]
      : 'browser' in check
        ? check.browser.flatMap((step) => ('goto' in step ? step.goto : []))
        : [];
  const looks = !('browser' in check) || check.browser.some((step) => 'see' in step || 'not_see' in step);
  return [
    ...paths.filter((path) => !isOwnPath(path)).map((path) => `${path} must be a path in the app, from /`),
    ...(looks ? [] : ['a browser check needs a "see" or "not_see" step, or it shows nothing']),
  ];
}
