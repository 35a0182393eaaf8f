import type { Check, Checks } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commitStatuses } from '../rest/statuses.js';

const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

/** Gitea Actions reports each job as a status that links to the job's page. Older servers have no API for its log. */
async function logOf(api: Api, page: string): Promise<string | undefined> {
  const url = `${api.repositoryUrl}/actions/jobs`;
  if ((await api.get(`${url}?limit=1`, 403, 404)).status >= 400) return undefined;
  const jobs = await api.list<{ id: number; html_url: string }>(`${url}?status=failure`, 'jobs');
  const job = jobs.find(({ html_url }) => html_url.endsWith(page));
  return job && api.download(`${url}/${job.id}/logs`);
}

export function checksOf(api: Api): Checks {
  const statuses = commitStatuses(api);
  function checkOf(status: Check): Check {
    const [page] = JOB_PAGE.exec(status.url) ?? [];
    if (!page) return status;
    return {
      ...status,
      // The name ends with the event, which differs between a pull request and its base.
      name: status.name.replace(/ \((push|pull_request\w*)\)$/, ''),
      state: status.description === 'Has been cancelled' ? 'passed' : status.state,
      url: new URL(status.url, api.server.apiUrl).href,
      log: () => logOf(api, page),
    };
  }
  return { ...statuses, of: async (commit) => (await statuses.statusesOf(commit)).map(checkOf) };
}
