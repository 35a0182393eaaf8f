import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { composePaginateRest } from '@octokit/plugin-paginate-rest';
import { retry } from '@octokit/plugin-retry';
import { TrackerError } from '../../outbound/errors.js';
import { causeOf, hasCode } from '../../platform/errors.js';
import { PROXY_FAILED, fetchAs } from '../../platform/network/fetch.js';
import { isLoopback } from '../../platform/network/proxy.js';
import type { Env } from '../../platform/processes/variables.js';
import { oneLine, printable } from '../../platform/text.js';
import type { ForgeAccess, ForgeSettings, Pace } from '../forge.js';
import { needsPerson, tokenAdvice } from './access.js';

/** GitHub asks for a second between writes. */
const USUAL_PACE: Pace = { writeGapMs: 1000, readRetries: 2, retryWaitMs: 500 };

interface Reply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

/** What Octokit throws. It has a `response` if GitHub answered, and otherwise the `cause` that our fetch threw. */
type RequestError = Error & { response?: Reply };

const API_HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };
const JSON_TYPE = { 'content-type': 'application/json' };
const MAX_REDIRECTS = 3;
const MAX_PAGES = 100;
const SHORTEST_LIMIT_MS = 60_000;
const LONGEST_LIMIT_MS = 24 * 3600_000;

/**
 * When a rate limit ends, by the three rules of GitHub's best practices, or undefined for any other refusal. Octokit's
 * throttling plugin is not used, because it waits inside this process. The outbound workflow does the waiting durably.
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
  404: 'Check github.repository, and that the token may see it.',
};

function errorOf(reply: Reply, apiUrl: string): TrackerError {
  const { status } = reply;
  const { message = '', errors } = (reply.data ?? {}) as { message?: string; errors?: unknown };
  const said = oneLine(printable(`${message} ${errors ? JSON.stringify(errors) : ''}`), 300).replace(/\.$/, '');
  const text = `GitHub answered ${status}${said ? `: ${said}` : ''}.`;
  const until = limitEnd(reply, said, Date.now());
  const isDown = status >= 500 || status === 408;
  if (until !== undefined || isDown) return new TrackerError(text, { until, unknown: isDown, general: true });
  const advice = status === 401 ? tokenAdvice(apiUrl) : (ADVICE[status] ?? '');
  return new TrackerError(`${text} ${advice}`.trim(), { stuck: true, general: status === 401 });
}

function trackerErrorOf({ response, cause, message }: RequestError, apiUrl: string): TrackerError {
  if (response) return errorOf(response, apiUrl);
  if (cause instanceof TrackerError) return cause;
  const error = (cause ?? new Error(message)) as Error;
  const neverLeft = hasCode(error.cause ?? error, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', PROXY_FAILED);
  return new TrackerError(`GitHub did not answer: ${oneLine(causeOf(error))}`, { unknown: !neverLeft, general: true });
}

/**
 * The `fetch` that Octokit uses. It goes through the user's proxy, and sends the token to one origin only. It follows
 * redirects itself, since the standard fetch would turn a redirected POST into a GET.
 */
function fetchFor({ apiUrl, timeoutMs }: ForgeSettings, env: Env) {
  return async (first: string, init: RequestInit): Promise<Response> => {
    for (let url = new URL(first), hops = 0; ; hops++) {
      if (url.origin !== new URL(apiUrl).origin)
        throw needsPerson(`GitHub pointed to ${url.origin}, which is not github.api_url.`);
      const signal = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1));
      const response = await fetchAs(env, url.href, { ...init, redirect: 'manual', signal });
      // The body is read here, because Octokit would take one that breaks off for an empty answer.
      const text = await response.text();
      const { status, headers } = response;
      const location = [301, 302, 307, 308].includes(status) && headers.get('location');
      if (!location || hops === MAX_REDIRECTS)
        return new Response(text || null, { status, headers: { ...Object.fromEntries(headers), ...JSON_TYPE } });
      url = new URL(location, url);
    }
  };
}

/** A client for GitHub's REST API. Every failure is a TrackerError, which says whether and when to try again. */
export class Api {
  readonly #octokit: Octokit;
  readonly #apiUrl: string;
  readonly #pace: Pace;
  #wroteAt = 0;

  constructor({ settings, env, pace = USUAL_PACE }: ForgeAccess, token: string | undefined) {
    const { apiUrl } = settings;
    const { protocol, hostname } = new URL(apiUrl);
    if (protocol !== 'https:' && !isLoopback(hostname))
      throw needsPerson('github.api_url must start with https://, since the token is sent there.');
    this.#apiUrl = apiUrl;
    this.#pace = pace;

    // This runs before the retry plugin sees an error. A refusal or a rate limit is not worth retrying at once.
    const retryOnlyOutages = ({ hook }: Octokit): void =>
      hook.error('request', (error, { request }) => {
        const { stuck, until } = trackerErrorOf(error, apiUrl);
        if (stuck || until !== undefined) request.retries = 0;
        throw error;
      });
    this.#octokit = new (Octokit.plugin(retryOnlyOutages, retry))({
      userAgent: 'storyrun',
      retry: { doNotRetry: [], retryAfterBaseValue: pace.retryWaitMs },
      request: { fetch: fetchFor(settings, env) },
    });
    this.#octokit.hook.before('request', ({ headers }) => {
      Object.assign(headers, API_HEADERS, token && { authorization: `Bearer ${token}` });
    });
  }

  /** `expected` lists the error statuses that are returned to the caller instead of thrown. */
  get(url: string, ...expected: number[]): Promise<Reply> {
    return this.#send({ method: 'GET', url, request: { retries: this.#pace.readRetries } }, expected);
  }

  /** Reads every page of a list. */
  async list(first: string): Promise<unknown[]> {
    let pages = 0;
    const getPage = async ({ url }: { url: string }): Promise<Reply> => {
      if (pages++ === MAX_PAGES) throw needsPerson(`GitHub lists more than ${MAX_PAGES} pages at ${first}.`);
      const reply = await this.get(url);
      // Octokit would take an empty answer for an empty list, and an issue that exists would then be filed again.
      if (!Array.isArray(reply.data)) throw new TrackerError(`${url} did not give a list.`, { general: true });
      return reply;
    };
    const route = Object.assign(getPage, { endpoint: this.#octokit.request.endpoint });
    return composePaginateRest(this.#octokit, route as never, { url: first } as never);
  }

  /** A write is never retried, since one whose answer was lost may have been carried out. */
  async post(url: string, data: object, method: 'POST' | 'PATCH' = 'POST'): Promise<Reply> {
    await sleep(Math.max(this.#wroteAt + this.#pace.writeGapMs - Date.now(), 0));
    return this.#send({ method, url, data, request: { retries: 0 } }).finally(() => (this.#wroteAt = Date.now()));
  }

  async #send(
    request: { method: string; url: string; data?: object; request: object },
    expected: number[] = [],
  ): Promise<Reply> {
    const reply: Reply = await this.#octokit.request(request as never).catch((error: RequestError) => {
      if (error.response) return error.response;
      throw trackerErrorOf(error, this.#apiUrl);
    });
    if (reply.status < 300 || expected.includes(reply.status)) return reply;
    throw errorOf(reply, this.#apiUrl);
  }
}
