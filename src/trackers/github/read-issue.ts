import { UserError } from '../../core/errors.js';
import { TrackerError } from '../../core/outbox/delivery.js';
import type { TrackerSettings } from '../../core/outbox/settings.js';
import type { Env } from '../../host/jobs/job.js';
import { repositoryOf, tokenAdvice, tokenFor } from './access.js';
import { Api, USUAL_PACE } from './api.js';
import { issueIn } from './issues.js';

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
    const { title, body, pull_request } = issueIn(reply.body);
    if (!pull_request) return { title, body: body ?? '' };
    throw new UserError(`${number} is a pull request of ${repository}.`, { next: "Give an issue's number." });
  } catch (error) {
    if (error instanceof TrackerError) throw new UserError(`Issue ${number} could not be read. ${error.message}`);
    throw error;
  }
}
