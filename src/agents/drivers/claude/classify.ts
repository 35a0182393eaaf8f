import { oneLine, printable } from '../../../platform/text.js';
import { parseResetTime } from '../../accounts/reset-time.js';
import type { TurnEnding } from '../../turn-report.js';
import type { Limits, Result } from './stream.js';

/** What the CLI itself reported at the end of a turn. It includes nothing that a tool printed or the model wrote. */
export interface Outcome {
  result: Result;
  /** The message that the CLI wrote in the model's place, unless the model has answered since. */
  notice: { error: string | undefined; text: string } | undefined;
  limits: Limits | undefined;
}

type ErrorKind = 'credit' | 'login' | 'model' | 'limit' | 'network' | 'throttle';

const BY_CODE: Partial<Record<string, ErrorKind>> = {
  billing_error: 'credit',
  authentication_failed: 'login',
  oauth_org_not_allowed: 'login',
  no_credential: 'login',
  model_not_found: 'model',
  usage_limit_reached: 'limit',
  connection_failed: 'network',
};
const BY_STATUS: Partial<Record<number, ErrorKind>> = { 401: 'login', 402: 'credit', 403: 'login', 404: 'model' };

const NO_CREDIT = /credit balance|out of (usage )?credits|spend(ing)? (limit|cap)|specified .*usage limits/i;
/** The order matters, because a throttle's text may say "not your usage limit". */
const BY_TEXT: [RegExp, ErrorKind][] = [
  [/not your usage limit|temporarily limiting|overloaded/i, 'throttle'],
  [NO_CREDIT, 'credit'],
  [/not logged in|run \/login|invalid api key|(token|login) (has )?(expired|been revoked)/i, 'login'],
  [
    /(usage|hour|session|weekly) limit reached|(hit|reached) your (?!.*rate limit).{0,30}limit|out of extra usage/i,
    'limit',
  ],
  [/connection (error|refused|dropped)|unable to connect|request timed out/i, 'network'],
];

const NEXT = {
  credit: 'Add credit or raise the spend limit',
  login: 'Log in again with `claude auth login`, or fix the key',
  model: 'Name a model that this account can use, in the config or with `storyrun run ID --model NAME`',
};

function errorText({ result, notice }: Outcome): string {
  // When `is_error` is false, the model wrote the result's text, so it must not be read as an error.
  return notice?.text ?? result.errors?.join(' ') ?? (result.is_error ? (result.result ?? '') : '');
}

/**
 * The reset time in epoch ms, if the account is out of capacity. `rejected` alone does not show that: the CLI also
 * reports it while paid overage serves the requests, and, with no time, after a plain 429.
 */
function statedReset(limits: Limits | undefined): number | undefined {
  const isOut = limits?.status === 'rejected' && !limits.isUsingOverage;
  return isOut && limits.resetsAt ? limits.resetsAt * 1000 : undefined;
}

function errorKindOf(outcome: Outcome, text: string): ErrorKind | undefined {
  const { result, notice, limits } = outcome;
  const status = result.api_error_status ?? 0;
  const coded = BY_CODE[result.api_error ?? ''] ?? BY_CODE[notice?.error ?? ''] ?? BY_STATUS[status];
  if (coded) return coded;
  if (status === 429 && statedReset(limits)) return 'limit';
  const worded = BY_TEXT.find(([pattern]) => pattern.test(text))?.[1];
  if (worded) return worded;
  const isBrief = [408, 429].includes(status) || status >= 500;
  return isBrief || ['rate_limit', 'overloaded', 'server_error'].includes(notice?.error ?? '') ? 'throttle' : undefined;
}

function needsPerson(code: keyof typeof NEXT, message: string): TurnEnding {
  return { kind: 'needs-person', code, message: `Claude Code says: "${message}". ${NEXT[code]}, then resume.` };
}

/** Decides how a turn ended from its result line. Structured fields are trusted first, then the CLI's error text. */
export function classify(outcome: Outcome, now: number): TurnEnding {
  const { result, notice } = outcome;
  if (result.subtype === 'error_max_budget_usd') return { kind: 'over-budget' };
  if (result.errors?.some((error) => error.startsWith('No conversation found'))) return { kind: 'conversation-gone' };

  const text = errorText(outcome);
  const message = oneLine(printable(text), 500) || `Claude Code ended with ${result.subtype ?? 'an error'}.`;
  const errorKind = result.is_error || notice ? errorKindOf(outcome, text) : undefined;
  switch (errorKind) {
    case 'limit': {
      const resetsAt = statedReset(outcome.limits) ?? parseResetTime(text, now);
      if (resetsAt === null && NO_CREDIT.test(text)) return needsPerson('credit', message);
      return { kind: 'no-capacity', resetsAt, message };
    }
    case 'network':
      return { kind: 'no-capacity', resetsAt: null, message };
    case 'throttle':
      return { kind: 'throttled', message };
    case undefined:
      break;
    default:
      return needsPerson(errorKind, message);
  }
  if (!result.is_error && result.subtype === 'success') return { kind: 'finished' };
  // If the conversation is too long, or the model refused it, resuming it would fail in the same way.
  const wouldFailAgain =
    result.api_error_status === 400 ||
    result.stop_reason === 'refusal' ||
    ['prompt_too_long', 'blocking_limit'].includes(result.terminal_reason ?? '');
  return { kind: 'failed', message, resumable: !wouldFailAgain };
}
