import { UserError } from '../../platform/errors.js';
import { branchStatusesOf, nextStepOf } from '../../run/branch/branch-status.js';
import type { NextStep } from '../../run/branch/next-step.js';
import { withStoryCommitted } from '../../run/branch/uncommitted-story.js';
import type { RunState } from '../../run/state/state.js';
import { readReport } from '../report/read.js';
import type { Report } from '../report/schema.js';
import { reviewOf, type Review } from './review.js';

/** A committed report is a file like any other, which a person or a bad merge may have changed. */
export function reviewIn(json: string, id: string, next?: NextStep): Review {
  try {
    return reviewOf(JSON.parse(json) as Report, next);
  } catch {
    throw new UserError(`The report.json of ${id} is damaged, or is from a later release.`, {
      next: 'Read the report.md beside it, or restore it with git.',
    });
  }
}

/** The review of a story's last delivery, with the step that its branch calls for now. */
export async function readReview(homeDir: string, state: RunState): Promise<Review | undefined> {
  const json = state.kind === 'story' && state.delivered ? await readReport(state, 'report.json') : undefined;
  if (!json) return undefined;
  const [status] = await branchStatusesOf(homeDir, [state]);
  return reviewIn(json, state.id, status && (await withStoryCommitted(state, nextStepOf(state, status))));
}
