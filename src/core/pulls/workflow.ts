export const PULL_WORKFLOW = 'pullRequest';
export const PULL_SIGNAL = 'look';

const SUFFIX = '/pull-request';
export const pullIdOf = (runWorkflowId: string): string => `${runWorkflowId}${SUFFIX}`;
export const runOfPull = (workflowId: string): string =>
  workflowId.endsWith(SUFFIX) ? workflowId.slice(0, -SUFFIX.length) : '';

export interface PullActivities {
  /** Answers with the time to wait before the next try, or null when there is nothing more to do. */
  openPullRequest(): Promise<number | null>;
}
