import type { Conflict } from '../../platform/git/store/transplant.js';
import { bullets, code, firstOf, paragraphs, section } from '../../platform/markdown/compose.js';
import type { Move } from '../../run/state/records.js';

const MOST_PATHS = 200;

function describe({ path, story, base }: Conflict): string {
  if (story === 'deleted') return `${code(path)}: the story deleted or moved it, and the base changed it`;
  if (base === 'deleted') return `${code(path)}: the story changed it, and the base deleted or moved it`;
  return `${code(path)}: both changed it`;
}

/** `diffs` are files: the story's change as it was proven, and what the base has changed meanwhile. */
export function conflictsSection(
  move: Move,
  conflicts: Conflict[],
  diffs: { story: string; base: string },
  resolves: boolean,
): string {
  return section(
    '## The refresh',
    `This story had passed on commit ${code(move.from.slice(0, 12))}, and has been merged onto ${code(move.to.slice(0, 12))}, which is now ${code('HEAD')}.`,
    bullets([
      `The story's change as it was before: ${code(diffs.story)}`,
      `What the base has changed meanwhile: ${code(diffs.base)}`,
    ]),
    conflicts.length > 0 &&
      paragraphs(
        resolves
          ? 'These files are in conflict:'
          : "These files were in conflict, and have been resolved. Check that each keeps both the story's change and the base's:",
        bullets(firstOf(conflicts.map(describe), MOST_PATHS)),
      ),
  );
}
