import { TrackerError } from '../../outbound/errors.js';
import type { Comment, Comments } from '../forge.js';
import type { Api } from '../rest/api.js';
import { commentOf, commonComments, type RawComment } from '../rest/comments.js';

interface Review extends RawComment {
  state: string;
}

interface LineComment extends RawComment {
  pull_request_review_id: number | null;
  in_reply_to_id?: number;
  path: string;
  /** Missing once the line has changed. */
  line?: number | null;
  original_line?: number | null;
}

const VERDICTS: Record<string, Comment['verdict']> = { CHANGES_REQUESTED: 'changes', APPROVED: 'approval' };

export function commentsOf(api: Api): Comments {
  const { list, add } = commonComments(api);
  const pull = (number: number): string => `${api.repositoryUrl}/pulls/${number}`;
  return {
    list,
    async listReviews(number) {
      // A token sees the review that its own user is still writing.
      const reviews = (await api.list<Review>(`${pull(number)}/reviews`)).filter(({ state }) => state !== 'PENDING');
      const lines = reviews.length > 0 ? await api.list<LineComment>(`${pull(number)}/comments`) : [];
      return reviews.flatMap((review) => {
        const summary = { ...commentOf('review', review), verdict: VERDICTS[review.state] };
        const own = lines.filter(({ pull_request_review_id }) => pull_request_review_id === review.id);
        return [
          summary,
          ...own.map((raw) => ({
            ...{ ...commentOf('line', raw), at: summary.at, verdict: summary.verdict },
            ...{ path: raw.path, line: raw.line ?? raw.original_line ?? undefined },
            thread: String(raw.in_reply_to_id ?? raw.id),
          })),
        ];
      });
    },
    async add(number, body, thread) {
      if (!thread) return add(number, body);
      await api.post(`${pull(number)}/comments/${thread}/replies`, { body }).catch((error: unknown) => {
        // The thread may have been deleted, or the token's user may be writing a review, which rules a reply out.
        if (error instanceof TrackerError && error.stuck && !error.general) return add(number, body);
        throw error;
      });
    },
  };
}
