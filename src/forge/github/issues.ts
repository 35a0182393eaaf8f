import { TrackerError } from '../../outbound/errors.js';
import type { Issues } from '../forge.js';
import type { Api } from '../rest/api.js';
import { addressOf, commonIssues, isSameLabel, parseIssue } from '../rest/issues.js';

interface IssueEvent {
  event: string;
  actor: { login: string } | null;
  created_at: string;
  label?: { name: string };
}

const LAST_EDIT =
  'query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }';

/** The REST API does not say when an issue's text was edited. Returns 0 if it never was. */
async function lastEditedAt(api: Api, number: number): Promise<number> {
  const [owner, name] = api.server.repository.split('/');
  const url = `${api.server.apiUrl.replace(/\/v3$/, '')}/graphql`;
  const answer = (await api.post(url, { query: LAST_EDIT, variables: { owner, name, number } })).data as {
    data?: { repository?: { issue?: { lastEditedAt: string | null } } };
  };
  const issue = answer.data?.repository?.issue;
  if (!issue) throw new TrackerError(`GitHub did not say when issue ${number} was last edited.`);
  return issue.lastEditedAt ? Date.parse(issue.lastEditedAt) : 0;
}

export const issuesOf = (api: Api): Issues => ({
  ...commonIssues(api),
  // Without push access, GitHub makes the issue and silently drops its labels.
  create: async (values) => parseIssue(api, (await api.post(`${api.repositoryUrl}/issues`, values)).data),
  async addLabels(issue, labels) {
    await api.post(`${addressOf(api, issue)}/labels`, { labels });
  },
  async labelling(number, label) {
    const events = await api.list<IssueEvent>(`${addressOf(api, number)}/events`);
    const last = events.findLast((one) => one.event === 'labeled' && isSameLabel(label, one.label?.name));
    if (!last) return undefined;
    const at = Date.parse(last.created_at);
    const isRenamed = events.some(({ event, created_at }) => event === 'renamed' && Date.parse(created_at) >= at);
    return { by: last.actor?.login, at, mayBeEditedSince: isRenamed || (await lastEditedAt(api, number)) >= at };
  },
});
