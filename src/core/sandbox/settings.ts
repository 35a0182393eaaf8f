import { z } from 'zod';
import { UserError } from '../errors.js';
import { parseHost } from './hosts.js';

const kind = z.enum(['bubblewrap', 'docker', 'podman']);

const host = z.string().superRefine((text, context) => {
  const rule = parseHost(text);
  if (!rule) context.addIssue('expected a host, such as registry.npmjs.org, *.github.com or localhost:5432.');
  else if (rule.isLoopback && !rule.port) context.addIssue(`expected a port too, as in ${text}:5432.`);
});

const longForm = z
  .strictObject({
    kind,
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
  .refine(({ kind, image }) => kind !== 'bubblewrap' || !image, {
    path: ['image'],
    message: "bubblewrap uses this machine's programs, and takes no image.",
  });

export const sandboxSchema = z.union([kind, longForm]);
export type SandboxSettings = z.infer<typeof longForm>;
type WithSandbox = { sandbox?: z.infer<typeof sandboxSchema> };

export const DEFAULT_IMAGE = 'docker.io/library/node:22-bookworm';

export function sandboxOf({ sandbox }: WithSandbox): SandboxSettings | undefined {
  return typeof sandbox === 'string' ? longForm.parse({ kind: sandbox }) : sandbox;
}

/** A container has its image's programs, and none of this machine's. */
export const usesImage = (config: WithSandbox): boolean => (sandboxOf(config)?.kind ?? 'bubblewrap') !== 'bubblewrap';

/**
 * Much runs in the person's checkout outside any sandbox: their hooks, `notify_command`, and whatever their PATH finds
 * there, which under `npx` may be `git` or `bwrap` itself. So a job that can write there is not confined.
 */
export function refuseSandboxInPlace({ sandbox }: WithSandbox): void {
  if (!sandbox) return;
  throw new UserError('A build in place cannot have a sandbox: what it wrote in your checkout would run outside.', {
    next: 'Build without --in-place, or remove `sandbox` from .harness/config.yaml.',
  });
}
