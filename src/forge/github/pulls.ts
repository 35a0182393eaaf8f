import { TrackerError } from '../../outbound/errors.js';
import type { ForgeAccess, PullRequest, PullRequests } from '../forge.js';
import { repositoryOf, requireToken } from './access.js';
import { Api } from './api.js';

interface GitHubPull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  body: string | null;
  head: { ref: string; sha: string };
  base: { ref: string };
}

const toPullRequest = ({ number, html_url, state, merged_at, body, head, base }: GitHubPull): PullRequest => ({
  number,
  url: html_url,
  state: merged_at ? 'merged' : state,
  body: body ?? '',
  headCommit: head.sha,
  base: base.ref,
});

export async function openPullRequests(access: ForgeAccess, pushRemote: string): Promise<PullRequests> {
  const { settings, env } = access;
  const repository = await repositoryOf(settings);
  const pushedTo = await repositoryOf({ ...settings, repository: undefined }, pushRemote).catch(() => repository);
  const api = new Api(access, await requireToken(settings, env));
  const [headOwner = '', baseOwner = ''] = [pushedTo, repository].map((name) => name.split('/')[0]);
  const url = `${settings.apiUrl}/repos/${repository}/pulls`;

  async function find(branch: string): Promise<PullRequest | undefined> {
    const query = new URLSearchParams({ head: `${headOwner}:${branch}`, state: 'all', per_page: '100' });
    const listed = (await api.list(`${url}?${query}`)) as GitHubPull[];
    const pulls = listed.filter(({ head }) => head.ref === branch).map(toPullRequest);
    return pulls.find(({ state }) => state === 'open') ?? pulls.sort((a, b) => b.number - a.number)[0];
  }

  return {
    isFromFork: headOwner.toLowerCase() !== baseOwner.toLowerCase(),
    find,
    async create(branch, values) {
      const request = { ...values, head: `${headOwner}:${branch}` };
      try {
        const { data } = await api.post(url, request).catch((error: unknown) => {
          // By default maintainers may push to the fork's branch. A token that cannot push there may not grant that.
          if (!(error instanceof TrackerError && /fork.collab/i.test(error.message))) throw error;
          return api.post(url, { ...request, maintainer_can_modify: false });
        });
        return toPullRequest(data as GitHubPull);
      } catch (error) {
        // The answer may have been lost, or another command may have opened the pull request first.
        const mayExist = error instanceof TrackerError && (error.unknown || /already exists/.test(error.message));
        const made = mayExist ? await find(branch) : undefined;
        if (made?.state === 'open') return made;
        throw error;
      }
    },
    async update(number, values) {
      await api.post(`${url}/${number}`, values, 'PATCH');
    },
  };
}
