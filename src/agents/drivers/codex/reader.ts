import type { JobResult } from '../../../platform/jobs/job.js';
import { NO_TOKENS, sumTokens, type Tokens } from '../../accounts/tokens.js';
import type { TurnEnding, Usage } from '../../turn-report.js';
import type { StreamReader, TurnRequest } from '../driver.js';
import { cutShort, withCause } from '../program.js';
import { classify } from './classify.js';
import { eventsOf } from './events.js';
import { parseLine, type Limits, type Line, type TokenUsage } from './stream.js';

const UNGUARDED: TurnEnding = {
  kind: 'needs-person',
  code: 'guard',
  message:
    "Codex did not load storyrun's hooks, so the turn had no guard. Look for managed requirements that forbid " +
    "hooks, or for a wrapper in the agent's command that drops flags or variables, then resume.",
};

const WINDOW_NAMES: Partial<Record<number, string>> = { 300: 'five_hour', 10_080: 'seven_day' };

interface Seen {
  thread?: string;
  hooked?: boolean;
  zone?: string;
  answered?: boolean;
  completed?: boolean;
  failure?: string;
  code?: string;
  usage?: Usage;
  tokens?: Tokens | null;
  /** The tokens of the whole conversation, including earlier turns. */
  total?: Tokens;
}

const tokensIn = ({ input_tokens = 0, cached_input_tokens = 0, output_tokens = 0 }: TokenUsage): Tokens => ({
  input: input_tokens,
  cached: cached_input_tokens,
  output: output_tokens,
});

function usageIn({ credits, ...limits }: Limits): Usage | undefined {
  const windows = Object.entries(limits).flatMap(([name, window]) =>
    window
      ? {
          name: WINDOW_NAMES[window.window_minutes ?? 0] ?? name,
          used: window.used_percent / 100,
          resetsAt: window.resets_at * 1000,
        }
      : [],
  );
  // Once a window is used up, requests are paid from the account's credits.
  const overage = Boolean(credits?.has_credits && !credits.unlimited) && windows.some(({ used }) => used >= 1);
  return windows.length > 0 ? { windows, overage } : undefined;
}

function note(seen: Seen, line: Line): void {
  switch (line.type) {
    case 'thread.started':
      seen.thread = line.thread_id;
      return;
    case 'storyrun.hooked':
      Object.assign(seen, { hooked: true, zone: line.zone });
      return;
    case 'item.started':
    case 'item.completed':
      seen.answered ||= line.item.type !== 'error';
      return;
    case 'storyrun.tokens':
      seen.answered = true;
      seen.tokens = sumTokens([seen.tokens, line.usage && tokensIn(line.usage)]);
      return;
    case 'storyrun.limits':
      seen.usage = usageIn(line.limits) ?? seen.usage;
      return;
    case 'storyrun.failure':
      seen.code = line.error.codex_error_info;
      return;
    case 'turn.completed':
      Object.assign(seen, { completed: true, answered: true, total: line.usage && tokensIn(line.usage) });
      return;
    case 'turn.failed':
      seen.failure = line.error?.message ?? '';
      return;
    default:
  }
}

function endingOf(seen: Seen, job: JobResult, stderr: string, now: number): TurnEnding {
  const { failure: text, code, usage, zone } = seen;
  // A finished turn counts as finished, whatever happened to the process afterwards, since its work is paid for.
  if (seen.completed && text === undefined) return { kind: 'finished' };
  const cut = cutShort(job, stderr);
  if (cut) return cut;
  if (text !== undefined) return classify({ text, code, zone, windows: usage?.windows ?? [] }, now);
  if (!seen.thread && stderr.includes('no rollout found')) return { kind: 'conversation-gone' };
  const message = withCause(`Codex ended with no result (exit code ${job.exitCode ?? 'unknown'})`, stderr);
  return { kind: 'failed', message, resumable: true };
}

export function codexReader(conversation: TurnRequest['conversation']): StreamReader {
  const seen: Seen = {};
  // The relay reports our SessionStart hook before any of the model's output, so an answer without it means no hooks.
  const unguarded = (): boolean => Boolean(seen.answered && !seen.hooked);
  return {
    read(text) {
      const line = parseLine(text);
      if (!line) return [];
      note(seen, line);
      return eventsOf(line);
    },
    answered: () => Boolean(seen.answered),
    unguarded,
    tokens: () => seen.tokens ?? undefined,
    conclude(job, stderr, now) {
      const ending = unguarded() ? UNGUARDED : endingOf(seen, job, stderr, now);
      // A new conversation can be resumed only once the model has been asked. Before that, it may lack its prompt.
      const begun = seen.answered || (seen.hooked && seen.failure !== undefined) ? seen.thread : undefined;
      const id = conversation.resume ? conversation.id : begun;
      const stated = seen.tokens ?? (conversation.resume ? undefined : seen.total);
      return {
        ending,
        conversation: (ending.kind !== 'conversation-gone' && id) || null,
        costUsd: null,
        tokens: stated ?? (seen.answered ? undefined : NO_TOKENS),
        usage: seen.usage ?? null,
      };
    },
  };
}
