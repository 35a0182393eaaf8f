import { shellQuote } from '../../core/text.js';
import type { TurnRequest } from '../driver.js';
import { hook, turnHooks } from '../hooks/settings.js';

/** What our SessionStart hook prints. The repository may have such hooks too, so their running shows nothing. */
export function loadedMark(conversationId: string): string {
  return `storyrun hooks loaded for ${conversationId}`;
}

export function hookSettings({ hooks, conversation }: Pick<TurnRequest, 'hooks' | 'conversation'>): object {
  return {
    // Outranks the repository's `true`, even one written in mid-turn.
    disableAllHooks: false,
    hooks: {
      // On stderr, because stdout would be put before the model.
      SessionStart: hook(`echo ${shellQuote(loadedMark(conversation.id))} >&2`),
      ...turnHooks(hooks),
    },
  };
}
