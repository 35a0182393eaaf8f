import { z } from 'zod';
import { TrackerError } from '../../outbound/errors.js';
import { UserError } from '../../platform/errors.js';
import type { Env } from '../../platform/processes/variables.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import { repositoryOf, tokenAdvice, tokenFor } from './access.js';
import { Api, USUAL_PACE } from './api.js';

/** An issue of the project's repository on GitHub, whichever tracker its briefs go to. A public one needs no token. */
export async function readIssue(
  settings: TrackerSettings,
  env: Env,
  number: number,
): Promise<{ title: string; body: string }> {
  try {
    const repository = await repositoryOf(settings);
    const api = new Api(settings, await tokenFor(settings, env), env, USUAL_PACE);
    const reply = await api.get(`${settings.apiUrl}/repos/${repository}/issues/${number}`, 404, 410);
    if (reply.status >= 400) {
      throw new UserError(`${repository} has no issue ${number} that can be read.`, {
        next: `Check the number. A private repository needs a token. ${tokenAdvice(settings.apiUrl)}`,
      });
    }
    const { title, body, pull_request } = issueIn(reply.data);
    if (!pull_request) return { title, body: body ?? '' };
    throw new UserError(`${number} is a pull request of ${repository}.`, { next: "Give an issue's number." });
  } catch (error) {
    if (error instanceof TrackerError) throw new UserError(`Issue ${number} could not be read. ${error.message}`);
    throw error;
  }
}

export function issueIn(body: unknown): Issue {
  const { data } = issueSchema.safeParse(body);
  if (data) return data;
  throw new TrackerError('GitHub answered with something that is not an issue.', { unknown: true, general: true });
}

export const issueSchema = z.object({
  url: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  closed_at: z.string().nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
  pull_request: z.unknown().optional(),
});
export type Issue = z.infer<typeof issueSchema>;
