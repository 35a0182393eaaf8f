import { shellQuote } from '../../../platform/text.js';
import { hook, turnHooks } from '../../hooks/settings.js';
import type { TurnRequest } from '../driver.js';

/**
 * The text that our SessionStart hook prints to prove that our hooks loaded. It is not enough that some hook ran,
 * because the repository may have its own.
 */
export function loadedMark(conversationId: string): string {
  return `storyrun hooks loaded for ${conversationId}`;
}

const ALLOW = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };

export function hookSettings(
  { hooks, conversation }: Pick<TurnRequest, 'hooks' | 'conversation'>,
  unattended: boolean,
): object {
  return {
    // This overrides a `true` in the repository's settings, even one that is written during the turn.
    disableAllHooks: false,
    hooks: {
      // It prints to stderr, because a hook's stdout is shown to the model.
      SessionStart: hook(`echo ${shellQuote(loadedMark(conversation.id))} >&2`),
      ...turnHooks(hooks),
      // The CLI asks permission before it writes files such as .husky/ and .npmrc, and treats no answer as no. Allowing
      // them is safe, because the guard has already checked the call.
      ...(unattended && { PermissionRequest: hook(`echo ${shellQuote(JSON.stringify(ALLOW))}`) }),
    },
  };
}
