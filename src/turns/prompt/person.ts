import { paragraphs, section } from '../../platform/markdown/compose.js';
import type { RunState } from '../../run/state/state.js';

const OCCASIONS = { steer: 'Sent while the run was under way:', reopen: 'Sent on reopening the delivered story:' };

export function personSection(messages: RunState['messages']): string {
  if (messages.length === 0) return '';
  return section(
    '## From the person',
    'The person who asked for the work wrote this. The work has to follow it, as it does the criteria; of two messages, the later stands. It does not change which files you may write.',
    ...messages.map(({ text, via }) => paragraphs(OCCASIONS[via], text.trim().replace(/^/gm, '> '))),
  );
}
