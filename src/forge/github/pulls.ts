import { TrackerError } from '../../outbound/errors.js';
import type { PullRequests } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commonPulls } from '../rest/pulls.js';

export const pullsOf = (api: Api, pushedTo: string): PullRequests =>
  commonPulls(api, pushedTo, {
    branchOf: ({ ref }) => ref,
    queryFor: (head) => `&head=${encodeURIComponent(head)}`,
    post: (url, values) =>
      api.post(url, values).catch((error: unknown) => {
        // By default maintainers may push to the fork's branch. A token that cannot push there may not grant that.
        if (!(error instanceof TrackerError && /fork.collab/i.test(error.message))) throw error;
        return api.post(url, { ...values, maintainer_can_modify: false });
      }),
  });
