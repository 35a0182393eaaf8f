// The protocol has an error code for a missing login, and none for a limit. Agents pass on their provider's status or
// text, so those decide.
import { oneLine, printable } from '../../../platform/text.js';
import { parseResetTime } from '../../accounts/reset-time.js';
import type { TurnEnding } from '../../turn-report.js';
import type { Failure } from './stream.js';

type ErrorKind = 'credit' | 'login' | 'model' | 'limit' | 'network' | 'throttle' | 'spoilt';

export const AUTH_REQUIRED = -32000;
/** A wait that is no longer than this is left to the throttle's own short pauses. */
const BRIEF_MS = 120_000;

/** The order matters. Google's text for a limit also speaks of billing, and OpenAI's for no credit of a quota. */
const BY_TEXT: [RegExp, ErrorKind][] = [
  [/credit balance|insufficient[ _](quota|credits?|balance|funds)|out of credits|spend(ing)? (cap|limit)/i, 'credit'],
  [/exceeded your current quota(?![^]*(rate-limits|retry in))/i, 'credit'],
  [/(context|prompt|input).{0,30}(too long|length|window)|token count.{0,30}exceeds/i, 'spoilt'],
  [/resource has been exhausted/i, 'throttle'],
  [/usage (limit|exceeded)|quota|exhausted your|(hit|reached) your .{0,30}limit/i, 'limit'],
  [/rate[ _-]?limit|too many requests/i, 'throttle'],
  [/api[ _-]?key|unauthori[sz]ed|unauthenticated|authenticat|not logged in|invalid_grant/i, 'login'],
  [/model.{0,80}(not found|does not exist|not supported)|unknown model/i, 'model'],
  [
    /fetch failed|(cannot|unable to) connect|connection (error|refused)|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i,
    'network',
  ],
  [/resource.{0,10}exhausted|overloaded|high demand|unavailable|try again later/i, 'throttle'],
  [
    /internal (server )?error (has )?(occurred|encountered)|internal server error|bad gateway|gateway time/i,
    'throttle',
  ],
];

/** 500 is left out, because an agent also gives it to a failure of its own. */
const BY_CODE: Partial<Record<number, ErrorKind>> = {
  [AUTH_REQUIRED]: 'login',
  400: 'spoilt',
  401: 'login',
  402: 'credit',
  403: 'login',
  404: 'model',
  ...Object.fromEntries([408, 429, 502, 503, 504, 529].map((status) => [status, 'throttle'])),
};

export function errorKindOf({ during, code = 0, message }: Failure): ErrorKind | undefined {
  if (during === 'model') return 'model';
  // The agent crashed, and the message is the end of its stderr, which may hold any words.
  if (during === 'start' && code === 0) return undefined;
  return BY_TEXT.find(([pattern]) => pattern.test(message))?.[1] ?? BY_CODE[code];
}

/** `howToLogIn` is a whole sentence. */
export function classify(failure: Failure, howToLogIn: string, now: number): TurnEnding {
  if (failure.during === 'load') return { kind: 'conversation-gone' };
  const message = oneLine(printable(failure.message), 500) || 'The agent ended with an error.';
  const needsPerson = (code: 'credit' | 'login' | 'model', next: string): TurnEnding => ({
    kind: 'needs-person',
    code,
    message: `The agent says: "${message}". ${next} Then resume.`,
  });
  const kind = errorKindOf(failure);
  switch (kind) {
    case 'limit':
    case 'throttle': {
      const resetsAt = parseResetTime(failure.message, now);
      const isLimit = resetsAt === null ? kind === 'limit' : kind === 'limit' || resetsAt - now > BRIEF_MS;
      return isLimit ? { kind: 'no-capacity', resetsAt, message } : { kind: 'throttled', message };
    }
    case 'network':
      return { kind: 'no-capacity', resetsAt: null, message };
    case 'credit':
      return needsPerson(kind, 'Add credit or raise the spend limit.');
    case 'login':
      return needsPerson(
        kind,
        `${howToLogIn} The sandbox passes on more if you name it in sandbox.variables or sandbox.readable_paths.`,
      );
    case 'model':
      return needsPerson(kind, 'Name a model that it can use, in the config or with `storyrun run ID --model NAME`.');
    default:
      // If the conversation is too long, resuming it would fail in the same way.
      return { kind: 'failed', message, resumable: kind === undefined };
  }
}
