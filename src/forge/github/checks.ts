import type { Check, Checks } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commitStatuses } from '../rest/statuses.js';

interface CheckRun {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
  started_at: string | null;
  completed_at: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
  app: { slug?: string } | null;
}

/** A job's log goes on after its failure, with the steps that clean up. */
function upToLastError(log: string | undefined): string | undefined {
  const at = log?.lastIndexOf('##[error]') ?? -1;
  return log && at >= 0 ? log.slice(0, at) + log.slice(at).split('\n', 1).join() : log;
}

export function checksOf(api: Api): Checks {
  const statuses = commitStatuses(api);
  const checkOf = ({ id, name, conclusion, html_url, started_at, completed_at, output, app }: CheckRun): Check => ({
    name,
    state: !conclusion ? 'pending' : ['failure', 'timed_out'].includes(conclusion) ? 'failed' : 'passed',
    description: [output.title, output.summary, output.text].filter(Boolean).join('\n'),
    url: html_url ?? '',
    at: Date.parse(completed_at ?? started_at ?? '') || 0,
    // A job of GitHub Actions has the id of its check run.
    ...(app?.slug === 'github-actions' && {
      log: async () => upToLastError(await api.download(`${api.repositoryUrl}/actions/jobs/${id}/logs`)),
    }),
  });
  return {
    ...statuses,
    of: async (commit) => [
      ...(await statuses.statusesOf(commit)),
      ...(await api.list<CheckRun>(`${api.repositoryUrl}/commits/${commit}/check-runs`, 'check_runs')).map(checkOf),
    ],
  };
}
