import type { Change } from '../../platform/git/change.js';
import { fenced, section } from '../../platform/markdown/compose.js';
import { changeList } from './change.js';

/**
 * Explains to a fresh turn why its stage runs again. `left` is what the earlier turn changed, and `why` may quote an
 * agent.
 */
export function situationSection(why: string | undefined, left: Change[]): string {
  if (!why) return '';
  return section(
    '## Why this stage runs again',
    fenced(why),
    left.length > 0
      ? 'What it had changed is still in your working folder, perhaps half done. Read it, keep what is right, and finish it:'
      : 'It left no changes in your working folder.',
    changeList(left),
    'Your outputs folder is new, so write every output again.',
  );
}
