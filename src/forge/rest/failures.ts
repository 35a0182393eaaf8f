// Turns a failed request into a TrackerError, which says whether and when to try again.
import { TrackerError } from '../../outbound/errors.js';
import { causeOf, hasCode } from '../../platform/errors.js';
import { PROXY_FAILED } from '../../platform/network/fetch.js';
import { oneLine, printable } from '../../platform/text.js';

export interface Reply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

/** What Octokit throws. It has a `response` if the server answered, and otherwise the `cause` that our fetch threw. */
export type RequestError = Error & { response?: Reply };

interface Named {
  /** The forge's name, as messages show it. */
  name: string;
  /** Says what to do about a token that is missing or refused. */
  tokenAdvice: string;
}

const SHORTEST_LIMIT_MS = 60_000;
const LONGEST_LIMIT_MS = 24 * 3600_000;

export const needsPerson = (message: string): TrackerError => new TrackerError(message, { stuck: true, general: true });

/**
 * When a rate limit ends, by the three rules of GitHub's best practices, or undefined for any other refusal. Octokit's
 * throttling plugin is not used, because it waits inside this process. A workflow does the waiting durably.
 */
function limitEnd({ status, headers }: Reply, message: string, now: number): number | undefined {
  const after = headers['retry-after']?.toString();
  const reset = headers['x-ratelimit-remaining'] === '0' && headers['x-ratelimit-reset'];
  const isRefusal = status === 403 || status === 429;
  let end: number;
  if (after) end = /^\d+$/.test(after) ? now + Number(after) * 1000 : Date.parse(after);
  else if (isRefusal && reset) end = Number(reset) * 1000;
  else if (status === 429 || (isRefusal && /rate limit/i.test(message))) end = NaN;
  else return undefined;
  return Math.min(Number.isNaN(end) ? now + SHORTEST_LIMIT_MS : end, now + LONGEST_LIMIT_MS);
}

const ADVICE: Record<number, string> = {
  403: 'The token needs write access to the issues and pull requests of this repository.',
  404: 'Check forge.repository, and that the token may see it.',
};

export function errorOf(reply: Reply, { name, tokenAdvice }: Named): TrackerError {
  const { status } = reply;
  const { message = '', errors } = (reply.data ?? {}) as { message?: string; errors?: unknown };
  const said = oneLine(printable(`${message} ${errors ? JSON.stringify(errors) : ''}`), 300).replace(/\.$/, '');
  const text = `${name} answered ${status}${said ? `: ${said}` : ''}.`;
  const until = limitEnd(reply, said, Date.now());
  const isDown = status >= 500 || status === 408;
  if (until !== undefined || isDown) return new TrackerError(text, { until, unknown: isDown, general: true });
  const advice = status === 401 ? tokenAdvice : (ADVICE[status] ?? '');
  return new TrackerError(`${text} ${advice}`.trim(), { stuck: true, general: status === 401 });
}

export function trackerErrorOf({ response, cause, message }: RequestError, server: Named): TrackerError {
  if (response) return errorOf(response, server);
  if (cause instanceof TrackerError) return cause;
  const error = (cause ?? new Error(message)) as Error;
  const neverLeft = hasCode(error.cause ?? error, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', PROXY_FAILED);
  return new TrackerError(`${server.name} did not answer: ${oneLine(causeOf(error))}`, {
    unknown: !neverLeft,
    general: true,
  });
}
