import type { Change } from '../../platform/git/change.js';
import { fenced, section } from '../../platform/markdown/compose.js';
import { changeList } from './change.js';

/** For a fresh turn that follows one of its own stage. `left` is what that one changed. `why` may quote an agent. */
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
