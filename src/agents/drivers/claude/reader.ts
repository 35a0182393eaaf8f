import type { JobResult } from '../../../platform/jobs/job.js';
import { oneLine, printable } from '../../../platform/text.js';
import { NO_TOKENS, sumTokens, type Tokens } from '../../accounts/tokens.js';
import { GUARD_REFUSAL, type TurnEnding, type Usage } from '../../turn-report.js';
import type { StreamReader, TurnRequest } from '../driver.js';
import { cutShort, withCause } from '../program.js';
import { classify, type Outcome } from './classify.js';
import { detailOf, eventsOf } from './events.js';
import { loadedMark } from './hooks.js';
import { CLI_AUTHOR, parseLine, textOf, type Limits, type Line, type ModelUse } from './stream.js';

const UNGUARDED: TurnEnding = {
  kind: 'needs-person',
  code: 'guard',
  message:
    "Claude Code did not load storyrun's hooks, so the turn had no guard. Look for managed settings that forbid " +
    'hooks, or for --bare or --safe-mode in agent.command, then resume.',
};

const MOST_DENIALS = 10;

interface Seen extends Partial<Outcome> {
  started: boolean;
  hooked: boolean;
  answered: boolean;
  usage: Usage | null;
  /** What this process spent, without the earlier turns of its conversation. */
  ownUsd: number;
  tokens: Tokens | null;
  /** The ids of the calls that our guard refused. */
  refused: Set<string | undefined>;
}

/** Merges a rate limit event into the known usage. Windows that the event does not name keep their last figures. */
function usageAfter(before: Usage | null, limits: Limits): Usage {
  const windows = new Map(before?.windows.map((window) => [window.name, window]));
  const reported = { ...(limits.rateLimitType && { [limits.rateLimitType]: limits }), ...limits.unifiedWindows };
  for (const [name, { utilization, resetsAt }] of Object.entries(reported)) {
    if (utilization !== undefined && resetsAt)
      windows.set(name, { name, used: utilization, resetsAt: resetsAt * 1000 });
  }
  return { windows: [...windows.values()], overage: limits.isUsingOverage ?? false };
}

function tokensIn(use: ModelUse): Tokens {
  const { inputTokens = 0, outputTokens = 0, cacheReadInputTokens: cached = 0, cacheCreationInputTokens = 0 } = use;
  return { input: inputTokens + cached + cacheCreationInputTokens, cached, output: outputTokens };
}

function note(seen: Seen, line: Line, mark: string): void {
  switch (line.type) {
    case 'system':
      if (line.subtype === 'init') Object.assign(seen, { started: true, result: undefined });
      if (line.hook_event === 'SessionStart' && line.stderr?.includes(mark)) seen.hooked = true;
      return;
    case 'stream_event':
      seen.answered = true;
      return;
    case 'assistant': {
      const isFromCli = line.message.model === CLI_AUTHOR;
      seen.answered ||= !isFromCli;
      // A subagent's failure is only a tool result for the main agent, which may well go on.
      if (line.parent_tool_use_id) return;
      seen.notice = isFromCli ? { error: line.error, text: textOf(line.message.content) } : undefined;
      return;
    }
    case 'rate_limit_event':
      seen.limits = line.rate_limit_info;
      seen.usage = usageAfter(seen.usage, line.rate_limit_info);
      return;
    case 'result':
      seen.result = line;
      for (const use of Object.values(line.model_usage_since_last_result ?? {})) {
        seen.ownUsd += use.costUSD ?? 0;
        seen.tokens = sumTokens([seen.tokens, tokensIn(use)]);
      }
      return;
    case 'user':
      for (const { content, is_error, tool_use_id } of line.message.content)
        if (is_error && JSON.stringify(content ?? '').includes(GUARD_REFUSAL)) seen.refused.add(tool_use_id);
      return;
  }
}

function costOf({ started, result, ownUsd }: Seen, countedUsd: number): number | null {
  if (!started) return 0;
  // The CLI guesses the cost of a model that it has no price for, and a guess is not counted.
  const isGuess = Object.values(result?.modelUsage ?? {}).some(({ costBasis }) => costBasis === 'unknown');
  if (result?.total_cost_usd === undefined || isGuess) return null;
  // The total covers the whole conversation, including turns that were stopped before they could report. After a turn
  // was killed the total can be too low, so the result is at least what this turn spent.
  return Number(Math.max(result.total_cost_usd - countedUsd, ownUsd).toFixed(8));
}

/** The calls that the CLI itself denied, for example because of the repository's `permissions.deny` or its hooks. */
function deniedIn({ result, refused }: Seen): string[] | undefined {
  const calls = (result?.permission_denials ?? [])
    .filter(({ tool_use_id }) => !refused.has(tool_use_id))
    .map(({ tool_name = 'A tool', tool_input }) => oneLine(printable(`${tool_name} ${detailOf(tool_input)}`), 300));
  return calls.length > 0 ? [...new Set(calls)].slice(0, MOST_DENIALS) : undefined;
}

function endingOf({ result, notice, limits }: Seen, job: JobResult, stderr: string, now: number): TurnEnding {
  const stated = result && classify({ result, notice, limits }, now);
  // A finished turn counts as finished, whatever happened to the process afterwards, since its work is paid for.
  if (stated?.kind === 'finished') return stated;
  const message = withCause(`Claude Code ended with no result (exit code ${job.exitCode ?? 'unknown'})`, stderr);
  return cutShort(job, stderr) ?? stated ?? { kind: 'failed', message, resumable: true };
}

export function claudeReader(conversation: TurnRequest['conversation']): StreamReader {
  const mark = loadedMark(conversation.id);
  const seen: Seen = {
    started: false,
    hooked: false,
    answered: false,
    usage: null,
    ownUsd: 0,
    tokens: null,
    refused: new Set(),
  };
  // SessionStart hooks report before the `init` line, so ours did not load if `init` came without its mark.
  const unguarded = (): boolean => seen.started && !seen.hooked;
  return {
    read(text) {
      const line = parseLine(text);
      if (!line) return [];
      note(seen, line, mark);
      return eventsOf(line);
    },
    answered: () => seen.answered,
    unguarded,
    conclude(job, stderr, now) {
      const ending = unguarded() ? UNGUARDED : endingOf(seen, job, stderr, now);
      // The CLI saves a new session some time after `init`. Only an answer or a result shows that it has done so.
      const exists = conversation.resume || seen.answered || (seen.started && seen.result !== undefined);
      return {
        ending,
        conversation: exists && ending.kind !== 'conversation-gone' ? conversation.id : null,
        costUsd: costOf(seen, conversation.countedUsd),
        tokens: seen.tokens ?? (seen.answered ? undefined : NO_TOKENS),
        usage: seen.usage,
        denied: deniedIn(seen),
      };
    },
  };
}
