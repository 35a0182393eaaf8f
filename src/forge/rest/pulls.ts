// What GitHub's and Gitea's pull requests have in common.
import { TrackerError } from '../../outbound/errors.js';
import type { NewPullRequest, PullRequest, PullRequests } from '../forge.js';
import type { Api } from './api.js';

export interface RawPull {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  updated_at: string;
  body: string | null;
  head: { label: string; ref: string; sha: string; repo?: { owner: { login: string } } | null };
  base: { ref: string };
}

/** What differs between the two. */
export interface PullDialect {
  branchOf(head: RawPull['head']): string;
  /** A query for the pull requests of a branch. It may find others too. */
  queryFor(head: string): string;
  post(url: string, values: NewPullRequest & { head: string }): Promise<{ data: unknown }>;
}

/** `pushedTo` is the repository that branches are pushed to, as `owner/name`. */
export function commonPulls(api: Api, pushedTo: string, dialect: PullDialect): PullRequests {
  const url = `${api.repositoryUrl}/pulls`;
  const [owner = '', baseOwner = ''] = [pushedTo, api.server.repository].map((name) => name.split('/')[0]);
  const isOwner = (login: string): boolean => login.toLowerCase() === owner.toLowerCase();
  const parse = (answer: unknown): PullRequest => {
    const { number, html_url, state, merged_at, updated_at, body, head, base } = answer as RawPull;
    return {
      ...{ number, url: html_url, state: merged_at ? 'merged' : state, body: body ?? '', base: base.ref },
      ...{ branch: dialect.branchOf(head), headOwner: head.repo?.owner.login, headCommit: head.sha },
      updatedAt: Date.parse(updated_at),
    };
  };

  async function find(branch: string): Promise<PullRequest | undefined> {
    // Anybody can give a branch of their own fork the same name.
    const pulls = (await api.list(`${url}?state=all${dialect.queryFor(`${owner}:${branch}`)}`))
      .map(parse)
      .filter((pull) => pull.branch === branch && isOwner(pull.headOwner ?? ''));
    return pulls.find(({ state }) => state === 'open') ?? pulls.sort((a, b) => b.number - a.number)[0];
  }

  return {
    isFromFork: !isOwner(baseOwner),
    find,
    get: async (number) => parse((await api.get(`${url}/${number}`)).data),
    listOpen: async () => (await api.list(`${url}?state=open`)).map(parse),
    async create(branch, values) {
      try {
        return parse((await dialect.post(url, { ...values, head: `${owner}:${branch}` })).data);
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
    async requestReview(number, reviewer) {
      const [name, team] = reviewer.replace(/^@/, '').split('/');
      await api.post(`${url}/${number}/requested_reviewers`, team ? { team_reviewers: [team] } : { reviewers: [name] });
    },
  };
}
