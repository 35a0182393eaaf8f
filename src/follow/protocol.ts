// What the `follow` workflow and its activities agree on. The workflow has no input: its id names the project.

export const FOLLOW_WORKFLOW = 'follow';
/** Cuts short the wait for the next look. */
export const LOOK_SIGNAL = 'look';

export const followIdOf = (project: string, taskQueue: string): string => `follow/${project}/${taskQueue}`;

/** Anyone can choose a workflow's id, so it is checked before it becomes a path. */
export const projectOfFollow = (workflowId: string): string | undefined =>
  /^follow\/([A-Za-z0-9][\w.-]*)\/[^/]+$/.exec(workflowId)?.[1];

export interface News {
  /** The stories whose pull requests have changed, or are due for a routine look. */
  stories: string[];
  /** Null once nothing is followed. */
  waitMs: number | null;
}

/** What was done for one pull request. */
export type Tended = 'nothing' | 'round-started' | 'pushed' | 'at-limit' | 'held-up' | 'merged' | 'closed';

export interface FollowActivities {
  deleteEarlierHistory(runId: string): Promise<void>;
  lookAtForge(): Promise<News>;
  tendPullRequest(story: string): Promise<Tended>;
}
