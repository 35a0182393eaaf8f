import type { Forge } from '../forge.js';
import { Api } from '../rest/api.js';
import { needsPerson } from '../rest/failures.js';
import { isOnServer, repositoryOf, tokenAdvice, tokenFor } from './access.js';
import { checksOf } from './checks.js';
import { commentsOf } from './comments.js';
import { issuesOf } from './issues.js';
import { pullsOf } from './pulls.js';

export const github: Forge = {
  hosts: (origin, { settings }) => isOnServer(origin, settings.apiUrl),

  async open(access) {
    const { settings, env, isReadOnly } = access;
    const { apiUrl } = settings;
    const [repository, token] = [await repositoryOf(settings), await tokenFor(settings, env)];
    if (!token && !isReadOnly) throw needsPerson(`There is no token for GitHub. ${tokenAdvice(apiUrl)}`);
    const api = new Api(access, {
      ...{ name: 'GitHub', apiUrl, repository, token, tokenAdvice: tokenAdvice(apiUrl) },
      headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
      pageSize: ['per_page', 100],
      // GitHub asks for a second between writes.
      writeGapMs: 1000,
    });
    return {
      forge: 'GitHub',
      issues: issuesOf(api),
      pullRequests: async (remote) =>
        pullsOf(api, await repositoryOf({ ...settings, repository: undefined }, remote).catch(() => repository)),
      comments: commentsOf(api),
      checks: checksOf(api),
      // A comment's `author_association` will not do: a member or a collaborator may be allowed only to read.
      async mayWrite(login) {
        const { data } = await api.get(
          `${api.repositoryUrl}/collaborators/${encodeURIComponent(login)}/permission`,
          404,
        );
        return ['admin', 'write'].includes((data as { permission?: string }).permission ?? '');
      },
    };
  },
};
