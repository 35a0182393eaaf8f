import { z } from 'zod';
import { UserError } from '../errors.js';
import { isContainer } from './containers.js';
import { parseHost } from './hosts.js';

const KINDS = ['auto', 'bubblewrap', 'seatbelt', 'docker', 'podman'] as const;

const host = z.string().superRefine((text, context) => {
  const rule = parseHost(text);
  if (!rule) context.addIssue('expected a host, such as registry.npmjs.org, *.github.com or localhost:5432.');
  else if (rule.isLoopback && !rule.port) context.addIssue(`expected a port too, as in ${text}:5432.`);
});

const longForm = z
  .strictObject({
    kind: z.enum(KINDS).default('auto').describe('auto is bubblewrap on Linux and Seatbelt on macOS'),
    image: z
      .string()
      .regex(/^\w[\w./:@-]*$/, "an image's name")
      .optional()
      .describe('For docker and podman. It needs Node, git and the agent'),
    variables: z
      .array(z.string().regex(/^[A-Za-z_*][\w*]*$/, "a variable's name"))
      .default([])
      .describe('Variables of your shell that pass; * stands for any text'),
    readable_paths: z
      .array(z.string().regex(/^~?\/./, 'a path that starts with / or ~/'))
      .default([])
      .describe('More files and folders to see, read-only'),
    allowed_hosts: z.array(host).default(['*']).describe("Beside the agent's own. * is every public address"),
  })
  .refine(({ kind, image }) => isContainer(kind) || !image, {
    path: ['image'],
    message: "only `kind: docker` and `kind: podman` take an image. The others use this machine's programs.",
  });

export const sandboxSchema = z.union([z.enum([...KINDS, 'none']), longForm]);
export type WithSandbox = { sandbox: z.infer<typeof sandboxSchema> };

export interface SandboxSettings extends z.infer<typeof longForm> {
  kind: Exclude<(typeof KINDS)[number], 'auto'>;
}

export const hasSandbox = ({ sandbox }: WithSandbox): boolean => sandbox !== 'none';

export const longFormOf = (sandbox: WithSandbox['sandbox']): z.infer<typeof longForm> =>
  typeof sandbox === 'string' ? longForm.parse({ kind: sandbox }) : sandbox;

/** The long form, with `auto` settled for this platform. */
export function sandboxOf({ sandbox }: WithSandbox, platform: string = process.platform): SandboxSettings | undefined {
  if (sandbox === 'none') return undefined;
  const { kind, ...settings } = longFormOf(sandbox);
  const native = platform === 'darwin' ? 'seatbelt' : 'bubblewrap';
  return { kind: kind === 'auto' ? native : kind, ...settings };
}

/** A container has its image's programs, and none of this machine's. */
export const usesImage = (config: WithSandbox): boolean => isContainer(sandboxOf(config)?.kind);

/**
 * Much runs in the person's checkout outside any sandbox: their hooks, `notify_command`, and whatever their PATH finds
 * there, which under `npx` may be `git` or `bwrap` itself. So a job that can write there is not confined.
 */
export function refuseSandboxInPlace(config: WithSandbox): void {
  if (!hasSandbox(config)) return;
  throw new UserError('A build in place cannot have a sandbox: what it wrote in your checkout would run outside.', {
    next: 'Build without --in-place. Or write `sandbox: none` in .harness/config.yaml, which gives agents your rights.',
  });
}
