import { shellQuote } from '../../../platform/text.js';
import { hook, turnHooks } from '../../hooks/settings.js';
import type { TurnRequest } from '../driver.js';

/** What our SessionStart hook prints. The repository may have such hooks too, so their running shows nothing. */
export function loadedMark(conversationId: string): string {
  return `storyrun hooks loaded for ${conversationId}`;
}

const ALLOW = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };

export function hookSettings(
  { hooks, conversation }: Pick<TurnRequest, 'hooks' | 'conversation'>,
  unattended: boolean,
): object {
  return {
    // Outranks the repository's `true`, even one written in mid-turn.
    disableAllHooks: false,
    hooks: {
      // On stderr, because stdout would be put before the model.
      SessionStart: hook(`echo ${shellQuote(loadedMark(conversation.id))} >&2`),
      ...turnHooks(hooks),
      // The CLI asks before it writes .husky/, .npmrc and the like, and takes silence for no. The guard has had its say by then.
      ...(unattended && { PermissionRequest: hook(`echo ${shellQuote(JSON.stringify(ALLOW))}`) }),
    },
  };
}
