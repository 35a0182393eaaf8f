// What GitHub's and Gitea's comments have in common.
import { z } from 'zod';
import type { Comment, Comments } from '../forge.js';
import type { Api } from './api.js';

export const authorship = z.object({
  user: z.object({ login: z.string() }).nullish(),
  original_author: z.string().nullish(),
});

/** Gitea gives what it imported to the user who ran the import, and keeps the real author's name beside it. */
export const authorOf = ({ user, original_author }: z.infer<typeof authorship>): string | undefined =>
  original_author ? undefined : user?.login;

export interface RawComment extends z.infer<typeof authorship> {
  id: number;
  body?: string | null;
  html_url: string;
  created_at?: string;
  submitted_at?: string;
}

export const commentOf = (kind: 'comment' | 'review' | 'line', raw: RawComment): Comment => ({
  key: `${kind}-${raw.id}`,
  author: authorOf(raw),
  body: raw.body ?? '',
  url: raw.html_url,
  at: Date.parse(raw.created_at ?? raw.submitted_at ?? '') || 0,
});

export function commonComments(api: Api): Omit<Comments, 'listReviews'> {
  const url = (number: number): string => `${api.repositoryUrl}/issues/${number}/comments`;
  return {
    list: async (number) => (await api.list<RawComment>(url(number))).map((raw) => commentOf('comment', raw)),
    async add(number, body) {
      await api.post(url(number), { body });
    },
  };
}
