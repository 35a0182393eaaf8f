import type { Verdict } from '../agents/outputs/schemas.js';
import { cleanPattern, pathMatcher } from '../platform/files/patterns.js';
import type { Plan } from '../project/plan/plan.js';
import { pathEntries } from '../project/stories/path-entry.js';
import { mayWiden, scopeOf } from '../project/stories/scope.js';
import type { RunState } from '../run/state/state.js';

const plain = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').trim();

/**
 * Whether the verdict quotes every reason that the story gives for not modifying a path. A path with no stated reason
 * stays closed, because nothing could show that a fix respects it.
 */
function quotesEveryReason({ story }: Plan, path: string, quote: string | undefined): boolean {
  const entries = (story.scope?.do_not_modify ?? [])
    .flatMap(pathEntries)
    .filter((entry) => pathMatcher([entry.path])(path));
  return entries.length > 0 && entries.every(({ reason }) => reason && plain(quote ?? '').includes(plain(reason)));
}

/** Opens the paths that a verdict asks for, as far as the pipeline allows. Says whether any was opened. */
export function widen(state: RunState, { extend_scope = [] }: Verdict, plan: Plan): boolean {
  // A comment or a log that is in the verifier's prompt could talk it into asking.
  if (state.messages.some(({ source }) => source)) return false;
  const before = state.widenings.length;
  for (const { path: given, reason, quote } of extend_scope) {
    const path = cleanPattern(given);
    const isQuoted = quotesEveryReason(plan, path, quote);
    const hasRoom = state.used.widenings < plan.pipeline.max_widenings;
    if (!hasRoom || !mayWiden(scopeOf(plan, state.widenings), given, isQuoted)) continue;
    state.used.widenings++;
    state.widenings.push({ path, reason, by: 'verifier', ...(isQuoted && { quote }) });
  }
  return state.widenings.length > before;
}
