import { code, codes, fenced, paragraphs, section } from '../../platform/markdown/compose.js';
import type { StrayRecord } from '../../run/state/records.js';
import type { Reader } from './guidance.js';

const MAX_PATHS = 20;
export const MAX_INLINE_PATCH_BYTES = 3000;

export type ShownStray = StrayRecord & { patchText?: string };

/** The judge sees all that bears on this candidate. A writer sees its own and what it was handed, from the last attempt too. */
export function straysFor(strays: StrayRecord[], reader: Reader, attempt: number): StrayRecord[] {
  if (reader.judges)
    return strays.filter((stray) => stray.attempt === attempt || ['kept', 'put-back'].includes(stray.outcome));
  return strays.filter((stray) => stray.attempt >= attempt - 1 && [stray.stage, stray.owner].includes(reader.name));
}

function fateOf({ outcome, owner }: StrayRecord, reader: Reader): string {
  switch (outcome) {
    case 'undone':
      return 'The edit was undone.';
    case 'kept':
      return 'The edit stays, since the work depends on it. It is right only if a criterion calls for it.';
    case 'put-back':
      return 'The edit was undone, and put back when the scope was extended.';
    case 'handed-over':
      return owner === reader.name
        ? 'These files are yours, so the edit was undone and is handed to you. Unless you have done so already, find the fault that it points at and make the right change yourself.'
        : `The edit was undone and handed to the ${owner ?? 'stage that owns those files'}.`;
    case 'referred':
      return reader.judges
        ? 'The edit was undone, and the gates ran without it. You decide. If the story needs it and it is merely outside the scope, fail with each of these paths in `extend_scope`, and with no `issues` unless something else is wrong: the edit then comes back and is judged again, at no cost in retries. If the story can be done without it, fail with an issue that says how. If the story needs a path that is blocked or left alone, only a person can open it: use `unfinishable`.'
        : 'The edit was undone and put to the verifier.';
  }
}

function shown(stray: ShownStray, reader: Reader): string {
  const { stage, attempt, paths, reason, patch, patchText } = stray;
  const more = paths.length > MAX_PATHS ? ` and ${paths.length - MAX_PATHS} more` : '';
  return paragraphs(
    `### By the ${stage}, attempt ${attempt}`,
    `It changed ${codes(paths.slice(0, MAX_PATHS))}${more}: ${reason} ${fateOf(stray, reader)}`,
    patch && `The patch is ${code(patch)}.`,
    patchText && fenced(patchText, 'diff'),
  );
}

export function straysSection(strays: ShownStray[], reader: Reader): string {
  return section("## Edits outside a stage's own files", ...strays.map((stray) => shown(stray, reader)));
}
