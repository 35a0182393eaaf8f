import { z } from 'zod';

const names = z.array(z.string().trim().min(1));
const kind = z.enum(['github', 'gitea']);
export type ForgeKind = z.infer<typeof kind>;

export const serverUrl = z.url({ protocol: /^https?$/ });
export const repositoryName = z
  .string()
  .regex(/^\w[\w.-]*\/(?!\.+$)[\w.-]+$/, 'OWNER/NAME')
  .describe('Default: from the remote named origin');

export const forgeSchema = z.strictObject({
  kind: kind.optional().describe('`gitea` also serves Forgejo. Default: from the remote named origin'),
  url: serverUrl.optional().describe("The server's home page. Default: from the remote named origin"),
  repository: repositoryName.optional(),
  poll_seconds: z.number().min(1).optional().describe('How often followed pull requests are looked at. Default: 60'),
  draft: z.boolean().optional().describe('Open pull requests as drafts'),
  labels: names.optional().describe('For each new pull request'),
  reviewers: names.optional().describe('Asked to review each new pull request: logins, or ORGANISATION/TEAM'),
});

export const DEFAULT_POLL_SECONDS = 60;
