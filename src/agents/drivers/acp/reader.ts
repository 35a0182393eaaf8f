import type { JobResult } from '../../../platform/jobs/job.js';
import { NO_TOKENS, sumTokens, type Tokens } from '../../accounts/tokens.js';
import type { AgentEvent, TurnEnding, TurnReport } from '../../turn-report.js';
import type { StreamReader, TurnRequest } from '../driver.js';
import { action, eventText, notice } from '../events.js';
import { cutShort, withCause } from '../program.js';
import { classify } from './classify.js';
import { parseLine, type Line, type LineOf } from './stream.js';

const STOPS: Partial<Record<string, TurnEnding>> = {
  over_budget: { kind: 'over-budget' },
  refusal: { kind: 'failed', message: 'The model refused to go on.', resumable: false },
  max_tokens: { kind: 'failed', message: 'The conversation is too long for the model.', resumable: false },
  max_turn_requests: { kind: 'failed', message: 'The agent stopped at its own limit on requests.', resumable: true },
};

interface Seen {
  answered: boolean;
  conversation?: string;
  tokens?: Tokens | null;
  totalUsd?: number;
  ended?: LineOf<'ended'>;
}

function note(seen: Seen, line: Line): void {
  if (line.type === 'said' || line.type === 'action') seen.answered = true;
  if (line.type === 'resumable') seen.conversation = line.conversation;
  if (line.type === 'tokens') seen.tokens = sumTokens([seen.tokens, line]);
  if (line.type === 'cost') seen.totalUsd = line.usd;
  if (line.type === 'ended') seen.ended = line;
}

function eventsOf(line: Line): AgentEvent[] {
  switch (line.type) {
    case 'said':
      return [{ kind: 'said', text: eventText(line.text) }];
    case 'action':
      return action(line.tool, line.detail);
    case 'result':
      return [{ kind: 'result', text: eventText(line.text), failed: line.failed }];
    case 'notice':
      return notice(line.text);
    case 'ended':
      return notice(line.failure?.message);
    default:
      return [];
  }
}

function endingOf({ ended }: Seen, job: JobResult, stderr: string, now: number): TurnEnding {
  // A finished turn counts as finished, whatever happened to the process afterwards, since its work is paid for.
  if (ended?.stop === 'end_turn') return { kind: 'finished' };
  const stated = ended?.failure ? classify(ended.failure, ended.next ?? '', now) : STOPS[ended?.stop ?? ''];
  const message = withCause(`The agent ended with no result (${ended?.stop ?? `exit code ${job.exitCode}`})`, stderr);
  return cutShort(job, stderr) ?? stated ?? { kind: 'failed', message, resumable: true };
}

/**
 * An agent that reports dollars may count only its last request's tokens, so those are not used. It reports 0 for a
 * model that it has no price for.
 */
function spendingOf({ answered, tokens, totalUsd }: Seen, countedUsd: number): Pick<TurnReport, 'costUsd' | 'tokens'> {
  if (totalUsd) return { costUsd: Number(Math.max(totalUsd - countedUsd, 0).toFixed(8)) };
  if (!answered) return { costUsd: 0, tokens: NO_TOKENS };
  return { costUsd: null, tokens: (totalUsd === undefined && tokens) || undefined };
}

export function acpReader(conversation: TurnRequest['conversation']): StreamReader {
  const seen: Seen = { answered: false };
  return {
    read(text) {
      const line = parseLine(text);
      if (!line) return [];
      note(seen, line);
      return eventsOf(line);
    },
    answered: () => seen.answered,
    unguarded: () => false,
    conclude(job, stderr, now) {
      const ending = endingOf(seen, job, stderr, now);
      // Until the model has answered, the agent may not have saved the prompt.
      const id = conversation.resume ? conversation.id : seen.answered && seen.conversation;
      return {
        ending,
        conversation: (ending.kind !== 'conversation-gone' && id) || null,
        ...spendingOf(seen, conversation.countedUsd),
        usage: null,
      };
    },
  };
}
