// What GitHub's and Gitea's issues have in common.
import { z } from 'zod';
import { TrackerError } from '../../outbound/errors.js';
import { UserError } from '../../platform/errors.js';
import { formatInstant } from '../../platform/text.js';
import type { Issue, Issues } from '../forge.js';
import type { Api } from './api.js';
import { authorOf, authorship } from './comments.js';

const issueSchema = authorship.extend({
  number: z.int(),
  url: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  closed_at: z.string().nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).nullable(),
  pull_request: z.unknown().optional(),
});

/** Pull requests are given out as issues too. */
export function parseIssue(api: Api, answer: unknown): Issue & { isPullRequest: boolean } {
  const { data } = issueSchema.safeParse(answer);
  if (!data) {
    const message = `${api.server.name} answered with something that is not an issue.`;
    throw new TrackerError(message, { unknown: true, general: true });
  }
  const { number, url, html_url, title, body, labels, state, closed_at, pull_request } = data;
  return {
    ...{ number, address: url, url: html_url, title, body: body ?? '', author: authorOf(data), labels: labels ?? [] },
    closedAt: state === 'open' ? null : Date.parse(closed_at ?? '') || 0,
    isPullRequest: Boolean(pull_request),
  };
}

export const isSameLabel = (one: string, other: string | undefined): boolean =>
  one.toLowerCase() === other?.toLowerCase();

export const addressOf = (api: Api, issue: string | number): string =>
  typeof issue === 'number' ? `${api.repositoryUrl}/issues/${issue}` : issue;

/** `filter` is a query that the forge adds to each list. */
export function commonIssues(api: Api, filter = ''): Omit<Issues, 'create' | 'addLabels' | 'labelling'> {
  const { apiUrl, repository, tokenAdvice } = api.server;
  const list = async (query: string): Promise<Issue[]> =>
    (await api.list(`${api.repositoryUrl}/issues?${query}${filter}`))
      .map((answer) => parseIssue(api, answer))
      .filter(({ isPullRequest }) => !isPullRequest);
  return {
    // Gitea ignores a label that the repository does not have, and lists every issue.
    listOpen: async (label) =>
      (await list(`state=open&labels=${encodeURIComponent(label)}`)).filter(({ labels }) =>
        labels.some((held) => isSameLabel(held, label)),
      ),
    listChangedSince: (time) => list(`state=all&since=${formatInstant(time)}`),
    canReach: (address) => address.startsWith(`${apiUrl}/`),
    async get(address) {
      // 410 is a deleted issue. 404 may only mean that this token cannot see it.
      const { status, data } = await api.get(address, 404, 410);
      if (status < 400) return parseIssue(api, data);
      return status === 410 ? 'deleted' : undefined;
    },
    async read(number) {
      const { status, data } = await api.get(addressOf(api, number), 404, 410);
      if (status >= 400) {
        throw new UserError(`${repository} has no issue ${number} that can be read.`, {
          next: `Check the number. A private repository needs a token. ${tokenAdvice}`,
        });
      }
      const issue = parseIssue(api, data);
      if (!issue.isPullRequest) return issue;
      throw new UserError(`${number} is a pull request of ${repository}.`, { next: "Give an issue's number." });
    },
    async close(address) {
      await api.post(address, { state: 'closed' }, 'PATCH');
    },
  };
}
