import type { PullRequests } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commonPulls } from '../rest/pulls.js';

export const pullsOf = (api: Api, pushedTo: string): PullRequests =>
  commonPulls(api, pushedTo, {
    // Once the branch is deleted, `ref` is refs/pull/N/head.
    branchOf: ({ label }) => label,
    // Gitea cannot list by branch.
    queryFor: () => '',
    // A draft is a pull request whose title starts so.
    post: (url, { draft, title, ...values }) => api.post(url, { ...values, title: draft ? `WIP: ${title}` : title }),
  });
