import type { Forge } from '../forge.js';
import { isOnServer } from './access.js';
import { openIssues, readIssue } from './issues.js';
import { openPullRequests } from './pulls.js';

export const github: Forge = {
  name: 'GitHub',
  // `github.repository` in the config holds wherever the remote is, as with a mirror or an SSH alias.
  hosts: (origin, { repository, apiUrl }) => Boolean(repository || (origin && isOnServer(origin, apiUrl))),
  pullRequests: openPullRequests,
  issues: openIssues,
  readIssue,
};
