// A person's comments on the lines of a diff, until `reopen` takes them. They are kept in the home and not in the
// browser, whose storage belongs to one port and so would be lost with each start of `ui`.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { readJsonIfExists, writeJson } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import { paragraphs } from '../platform/markdown/compose.js';
import { oneLine } from '../platform/text.js';
import type { RunState } from '../run/state/state.js';
import type { LineComment } from './api.js';
import { isSameLine } from './lines.js';

export const commentSchema = z.object({
  path: z.string().min(1),
  side: z.enum(['old', 'new']),
  line: z.int().positive(),
  quote: z.string(),
  text: z.string().trim(),
}) satisfies z.ZodType<LineComment>;

const fileOf = (home: Home, { nonce }: RunState): string =>
  join(home.dir, 'comments', `${encodeURIComponent(nonce)}.json`);

export const readComments = async (home: Home, state: RunState): Promise<LineComment[]> =>
  (await readJsonIfExists<{ comments: LineComment[] }>(fileOf(home, state)))?.comments ?? [];

export const removeComments = (home: Home, state: RunState): Promise<void> => rm(fileOf(home, state), { force: true });

/** A line has one comment, which this replaces. One with no text is removed. */
export async function saveComment(home: Home, state: RunState, comment: LineComment): Promise<void> {
  const others = (await readComments(home, state)).filter((other) => !isSameLine(other, comment));
  const comments = [...others, ...(comment.text ? [comment] : [])].sort(
    (a, b) => a.path.localeCompare(b.path) || a.line - b.line,
  );
  if (comments.length === 0) return removeComments(home, state);
  await writeJson(fileOf(home, state), { format: 1, comments }, { mode: 0o600 });
}

/** The line is quoted, since its number changes as soon as an agent edits the file. */
function describeComment({ path, side, line, quote, text }: LineComment): string {
  const place = `${path}:${line}${side === 'old' ? ' (a removed line, numbered as on the base)' : ''}`;
  return `${place}: ${text}${quote.trim() ? `\n> ${oneLine(quote)}` : ''}`;
}

export const noteOf = (text: string, comments: LineComment[]): string =>
  paragraphs(text.trim(), ...comments.map(describeComment));
