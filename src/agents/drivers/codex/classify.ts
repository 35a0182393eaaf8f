import { oneLine, printable } from '../../../platform/text.js';
import { parseResetTime } from '../../accounts/reset-time.js';
import type { TurnEnding, Usage } from '../../turn-report.js';

/** The CLI's own last words. Nothing that a tool printed or the model wrote is among them. */
export interface Failure {
  text: string;
  code: string | undefined;
  windows: Usage['windows'];
  /** The time zone of the times in `text`. */
  zone: string | undefined;
}

type Trouble = 'credit' | 'login' | 'model' | 'limit' | 'network' | 'throttle' | 'spoilt';

const BY_CODE: Partial<Record<string, Trouble>> = {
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

/** These share the usage limit's code, though no reset ends them. */
const NO_CREDIT = /^quota exceeded|^to use codex with your chatgpt plan|out of credits|spend cap|status:? 402/i;
const BY_TEXT: [RegExp, Trouble][] = [
  [/hit your usage limit/i, 'limit'],
  [/status:? 40[13]|missing environment variable|token could not be refreshed|(log|sign) in again/i, 'login'],
  [/model.{0,80}(not supported|does not exist|not found)|status:? 404/i, 'model'],
  [/connection failed|error sending request|request timed out/i, 'network'],
  [/status:? (408|429|5\d\d)|high demand|at capacity|rate limit|stream disconnected/i, 'throttle'],
  [/context window|invalid_request_error/i, 'spoilt'],
];

const NEXT = {
  credit: 'Add credit or raise the spend limit',
  login: 'Log in again with `codex login`, or mend the key',
  model: 'Name a model that this account can use in .harness/config.yaml',
};

const MINUTE_MS = 60_000;

/** The text names the minute in which the limit ends, and the window that ends then names the second. */
function resetOf({ text, windows, zone }: Failure, now: number): number | null {
  const minute = parseResetTime(text, now, zone);
  const spent = windows.filter(({ used }) => used >= 1).map(({ resetsAt }) => resetsAt);
  if (minute === null) return spent.length > 0 ? Math.max(...spent) : null;
  const exact = [...spent, ...windows.map(({ resetsAt }) => resetsAt)];
  return exact.find((time) => time >= minute && time < minute + MINUTE_MS) ?? minute + MINUTE_MS;
}

/** How a turn that Codex gave up ended. Its error code decides first, its error text second. */
export function classify(failure: Failure, now: number): TurnEnding {
  const { text, code = '' } = failure;
  const message = oneLine(printable(text), 500) || 'Codex ended with an error.';
  const trouble = NO_CREDIT.test(text)
    ? 'credit'
    : (BY_CODE[code] ?? BY_TEXT.find(([pattern]) => pattern.test(text))?.[1]);
  switch (trouble) {
    case 'limit':
      return { kind: 'no-capacity', resetsAt: resetOf(failure, now), message };
    case 'network':
      return { kind: 'no-capacity', resetsAt: null, message };
    case 'throttle':
      return { kind: 'throttled', message };
    // A conversation that is too long, or that the model refused, would meet the same end again.
    case 'spoilt':
    case undefined:
      return { kind: 'failed', message, resumable: trouble === undefined };
    default:
      return {
        kind: 'needs-person',
        code: trouble,
        message: `Codex says: "${message}". ${NEXT[trouble]}, then resume.`,
      };
  }
}
