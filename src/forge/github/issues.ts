import { z } from 'zod';
import { TrackerError } from '../../outbound/errors.js';
import { UserError } from '../../platform/errors.js';
import { formatInstant } from '../../platform/text.js';
import type { Issue, Issues, ForgeAccess } from '../forge.js';
import { repositoryOf, requireToken, tokenAdvice, tokenFor } from './access.js';
import { Api } from './api.js';

const issueSchema = z.object({
  url: z.string(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  closed_at: z.string().nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
  pull_request: z.unknown().optional(),
});

/** GitHub's API gives pull requests out as issues too. */
function parseIssue(answer: unknown): Issue & { isPullRequest: boolean } {
  const { data } = issueSchema.safeParse(answer);
  if (!data)
    throw new TrackerError('GitHub answered with something that is not an issue.', { unknown: true, general: true });
  const { url, html_url, title, body, labels, state, closed_at, pull_request } = data;
  const closedAt = state === 'open' ? null : Date.parse(closed_at ?? '') || 0;
  return {
    address: url,
    url: html_url,
    title,
    body: body ?? '',
    labels,
    closedAt,
    isPullRequest: Boolean(pull_request),
  };
}

export async function openIssues(access: ForgeAccess): Promise<Issues> {
  const { settings, env } = access;
  const api = new Api(access, await requireToken(settings, env));
  const url = `${settings.apiUrl}/repos/${await repositoryOf(settings)}/issues`;
  const list = async (query: string): Promise<Issue[]> =>
    (await api.list(`${url}?${query}&per_page=100`)).map(parseIssue).filter(({ isPullRequest }) => !isPullRequest);
  return {
    listOpen: (label) => list(`state=open&labels=${encodeURIComponent(label)}`),
    listChangedSince: (time) => list(`state=all&since=${formatInstant(time)}`),
    canReach: (address) => address.startsWith(`${settings.apiUrl}/`),
    async get(address) {
      // 410 is a deleted issue. 404 may only mean that this token cannot see it.
      const { status, data } = await api.get(address, 404, 410);
      if (status < 400) return parseIssue(data);
      return status === 410 ? 'deleted' : undefined;
    },
    // Without push access, GitHub makes the issue and silently drops its labels.
    create: async (values) => parseIssue((await api.post(url, values)).data),
    async addLabels(address, labels) {
      await api.post(`${address}/labels`, { labels });
    },
  };
}

export async function readIssue(access: ForgeAccess, number: number): Promise<Issue> {
  const { settings, env } = access;
  const repository = await repositoryOf(settings);
  const api = new Api(access, await tokenFor(settings, env));
  const reply = await api.get(`${settings.apiUrl}/repos/${repository}/issues/${number}`, 404, 410);
  if (reply.status >= 400) {
    throw new UserError(`${repository} has no issue ${number} that can be read.`, {
      next: `Check the number. A private repository needs a token. ${tokenAdvice(settings.apiUrl)}`,
    });
  }
  const issue = parseIssue(reply.data);
  if (!issue.isPullRequest) return issue;
  throw new UserError(`${number} is a pull request of ${repository}.`, { next: "Give an issue's number." });
}
