// Gitea, and Forgejo, which has the same API.
import type { Forge, ForgeAccess } from '../forge.js';
import { readRemoteAddress } from '../remote-address.js';
import { Api, checkedToken } from '../rest/api.js';
import { needsPerson } from '../rest/failures.js';
import { checksOf } from './checks.js';
import { commentsOf } from './comments.js';
import { issuesOf } from './issues.js';
import { mayWrite } from './permissions.js';
import { pullsOf } from './pulls.js';

const TOKEN_ADVICE = 'Set GITEA_TOKEN to a valid token. For GitHub Enterprise, set forge.kind to github.';

const apiAt = (access: ForgeAccess, url: string, repository: string, token?: string): Api =>
  new Api(access, {
    ...{ name: 'Gitea', apiUrl: `${url}/api/v1`, repository, token, tokenAdvice: TOKEN_ADVICE },
    headers: { accept: 'application/json' },
    pageSize: ['limit', 50],
    writeGapMs: 0,
  });

export const gitea: Forge = {
  // The server is asked without the token, which must not go to one that turns out to be something else.
  async hosts({ url, repository }, access) {
    if (!access.env.GITEA_TOKEN) return false;
    const { data } = await apiAt(access, url, repository).get(`${url}/api/v1/version`, 401, 403, 404, 410);
    const { version, message = '' } = (data ?? {}) as { version?: string; message?: string };
    return Boolean(version) || message.startsWith('Only signed in user');
  },

  async open(access, origin) {
    const { settings, env, isReadOnly } = access;
    const [url, repository] = [settings.url ?? origin?.url, settings.repository ?? origin?.repository];
    if (!url || !repository)
      throw needsPerson(
        'The remote origin names no server. Set forge.url and forge.repository in .harness/config.yaml.',
      );
    const token = checkedToken(env.GITEA_TOKEN, 'GITEA_TOKEN');
    if (!token && !isReadOnly) throw needsPerson(`There is no token for Gitea. ${TOKEN_ADVICE}`);
    const api = apiAt(access, url, repository, token);
    return {
      forge: 'Gitea',
      issues: issuesOf(api),
      async pullRequests(remote) {
        const pushedTo = await readRemoteAddress(settings.root, remote);
        return pullsOf(api, pushedTo?.host === new URL(url).hostname ? pushedTo.repository : repository);
      },
      comments: commentsOf(api),
      checks: checksOf(api),
      mayWrite: (login) => mayWrite(api, login),
    };
  },
};
