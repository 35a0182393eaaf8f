import type { Change } from '../../platform/git/change.js';
import { bullets, code, fenced, firstOf, section, sizeOf } from '../../platform/markdown/compose.js';
import { plural } from '../../platform/text.js';

export const MAX_INLINE_DIFF_BYTES = 12_000;
const MAX_LISTED = 80;

export interface Diff {
  changes: Change[];
  path: string;
  bytes: number;
  /** The diff is included only when it is short enough for a prompt. */
  text?: string;
}

export const changeList = (changes: Change[]): string =>
  bullets(
    firstOf(
      changes.map(({ kind, path }) => `${kind} ${code(path)}`),
      MAX_LISTED,
    ),
  );

export function changeSection({ changes, path, bytes, text }: Diff): string {
  if (changes.length === 0) return '';
  return section(
    '## The change so far',
    `The work has changed ${plural(changes.length, 'file')}:`,
    changeList(changes),
    text === undefined
      ? `The diff is in ${code(path)} (${sizeOf(bytes)}). In it, \`diff --git\` begins each file.`
      : fenced(text, 'diff'),
  );
}
