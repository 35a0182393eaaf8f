import { oneLine, printable } from '../../../platform/text.js';
import { parseResetTime } from '../../accounts/reset-time.js';
import type { TurnEnding, Usage } from '../../turn-report.js';

/** What the CLI itself reported about a failed turn. It includes nothing that a tool printed or the model wrote. */
export interface Failure {
  text: string;
  code: string | undefined;
  windows: Usage['windows'];
  /** The time zone of the times in `text`. */
  zone: string | undefined;
}

type ErrorKind = 'credit' | 'login' | 'model' | 'limit' | 'network' | 'throttle' | 'spoilt';

const BY_CODE: Partial<Record<string, ErrorKind>> = {
  usage_limit_exceeded: 'limit',
  unauthorized: 'login',
  model_not_found: 'model',
  rate_limit_exceeded: 'throttle',
  server_overloaded: 'throttle',
  internal_server_error: 'throttle',
  context_window_exceeded: 'spoilt',
  invalid_prompt: 'spoilt',
  bad_request: 'spoilt',
  cyber_policy: 'spoilt',
};

/** These errors have the same code as a usage limit, but waiting for a reset does not end them. */
const NO_CREDIT = /^quota exceeded|^to use codex with your chatgpt plan|out of credits|spend cap|status:? 402/i;
const BY_TEXT: [RegExp, ErrorKind][] = [
  [/hit your usage limit/i, 'limit'],
  [/status:? 40[13]|missing environment variable|token could not be refreshed|(log|sign) in again/i, 'login'],
  [/model.{0,80}(not supported|does not exist|not found)|status:? 404/i, 'model'],
  [/connection failed|error sending request|request timed out/i, 'network'],
  [/status:? (408|429|5\d\d)|high demand|at capacity|rate limit|stream disconnected/i, 'throttle'],
  [/context window|invalid_request_error/i, 'spoilt'],
];

const NEXT = {
  credit: 'Add credit or raise the spend limit',
  login: 'Log in again with `codex login`, or fix the key',
  model: 'Name a model that this account can use, in the config or with `storyrun run ID --model NAME`',
};

const MINUTE_MS = 60_000;

/** Finds the reset time. The error text gives only the minute, and the window that resets in it gives the second. */
function resetOf({ text, windows, zone }: Failure, now: number): number | null {
  const minute = parseResetTime(text, now, zone);
  const spent = windows.filter(({ used }) => used >= 1).map(({ resetsAt }) => resetsAt);
  if (minute === null) return spent.length > 0 ? Math.max(...spent) : null;
  const exact = [...spent, ...windows.map(({ resetsAt }) => resetsAt)];
  return exact.find((time) => time >= minute && time < minute + MINUTE_MS) ?? minute + MINUTE_MS;
}

/** Decides how a failed turn ended, from the error code first and the error text second. */
export function classify(failure: Failure, now: number): TurnEnding {
  const { text, code = '' } = failure;
  const message = oneLine(printable(text), 500) || 'Codex ended with an error.';
  const errorKind = NO_CREDIT.test(text)
    ? 'credit'
    : (BY_CODE[code] ?? BY_TEXT.find(([pattern]) => pattern.test(text))?.[1]);
  switch (errorKind) {
    case 'limit':
      return { kind: 'no-capacity', resetsAt: resetOf(failure, now), message };
    case 'network':
      return { kind: 'no-capacity', resetsAt: null, message };
    case 'throttle':
      return { kind: 'throttled', message };
    // If the conversation is too long, or the model refused it, resuming it would fail in the same way.
    case 'spoilt':
    case undefined:
      return { kind: 'failed', message, resumable: errorKind === undefined };
    default:
      return {
        kind: 'needs-person',
        code: errorKind,
        message: `Codex says: "${message}". ${NEXT[errorKind]}, then resume.`,
      };
  }
}
