import { nextId } from '../../platform/ids.js';

export const PLAN_PREFIX = 'plan/';
export const planBranch = (id: string): string => `${PLAN_PREFIX}${id}`;

export const nextStoryId = (names: string[]): string => nextId('story', names);

/** Whether a branch, local or a remote's, is one that storyrun writes for a run or a plan. */
export const isOwnBranch = (ref: string, branchPrefix: string): boolean =>
  [branchPrefix, PLAN_PREFIX, 'build/'].some((prefix) => ref.startsWith(prefix) || ref.startsWith(`origin/${prefix}`));
