import { posix } from 'node:path';
import { NPM_IGNORE } from './npm-ignore.js';
import type { Plan } from './plan/plan.js';
import { placeOnBranch } from './stories/copies.js';

/** What the commit of a story's report may add to its branch. None of it is part of the change. */
export const reportPaths = (plan: Plan, id: string): string[] =>
  [posix.join(plan.config.history_dir, id), placeOnBranch(plan) ?? [], NPM_IGNORE.path].flat();
