import type { Api } from '../rest/api.js';
import { needsPerson } from '../rest/failures.js';

export async function mayWrite(api: Api, login: string): Promise<boolean> {
  const { apiUrl, repository } = api.server;
  const url = `${api.repositoryUrl}/collaborators/${encodeURIComponent(login)}/permission`;
  const { status, data } = await api.get(url, 403, 404);
  if (status !== 403) return ['owner', 'admin', 'write'].includes((data as { permission?: string }).permission ?? '');

  // Gitea tells only an administrator what others may do. A person's repository can assign issues to its writers
  // alone, but an organisation's can also assign them to teams that only read.
  if ((await api.get(`${apiUrl}/orgs/${repository.split('/')[0]}`, 403, 404)).status !== 404)
    throw needsPerson(
      `Gitea does not tell this token who may write to ${repository}. Its user must be an administrator of the repository.`,
    );
  return (await api.list<{ login: string }>(`${api.repositoryUrl}/assignees`)).some((user) => user.login === login);
}
