import type { Comment, Comments } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commentOf, commonComments, type RawComment } from '../rest/comments.js';

interface Review extends RawComment {
  state: string;
  dismissed: boolean;
  comments_count: number;
}

interface LineComment extends RawComment {
  path: string;
  /** The line in the new file, or 0 for a line that was removed. */
  position: number;
  original_position: number;
  resolver: unknown;
}

const VERDICTS: Record<string, Comment['verdict']> = { REQUEST_CHANGES: 'changes', APPROVED: 'approval' };

/** Gitea also marks a review as dismissed when its author gives another, so the author's last one decides. */
function verdictOf(review: Review, all: Review[]): Comment['verdict'] {
  const last = all.findLast(({ user, state }) => user?.login === review.user?.login && state in VERDICTS);
  return last?.dismissed ? undefined : VERDICTS[review.state];
}

export function commentsOf(api: Api): Comments {
  return {
    // An answer never goes into a thread. That takes a review, which would also submit whatever review the token's user
    // is still writing.
    ...commonComments(api),
    async listReviews(number) {
      const url = `${api.repositoryUrl}/pulls/${number}/reviews`;
      const reviews = (await api.list<Review>(url)).filter(({ state }) => state === 'COMMENT' || state in VERDICTS);
      const comments: Comment[] = [];
      for (const review of reviews) {
        const summary = { ...commentOf('review', review), verdict: verdictOf(review, reviews) };
        comments.push(summary);
        for (const raw of review.comments_count > 0 ? await api.list<LineComment>(`${url}/${review.id}/comments`) : [])
          comments.push({
            ...{ ...commentOf('line', raw), at: summary.at, verdict: summary.verdict },
            ...{ path: raw.path, line: raw.position || raw.original_position, isResolved: Boolean(raw.resolver) },
            thread: `${raw.position}:${raw.original_position}:${raw.path}`,
          });
      }
      return comments;
    },
  };
}
