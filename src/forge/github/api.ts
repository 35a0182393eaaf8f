import { setTimeout as sleep } from 'node:timers/promises';
import { TrackerError } from '../../outbound/errors.js';
import { causeOf, hasCode } from '../../platform/errors.js';
import { parseJson } from '../../platform/json.js';
import { PROXY_FAILED, fetchAs } from '../../platform/network/fetch.js';
import { isLoopback } from '../../platform/network/proxy.js';
import type { Env } from '../../platform/processes/variables.js';
import { oneLine, printable } from '../../platform/text.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import { needsPerson, tokenAdvice } from './access.js';

export interface Pace {
  /** GitHub asks for a second between writes. */
  writeGapMs: number;
  /** Before each further try of a read. */
  readWaitsMs: number[];
}

export const USUAL_PACE: Pace = { writeGapMs: 1000, readWaitsMs: [500, 2000] };

export interface Reply {
  status: number;
  headers: Headers;
  body: unknown;
}

interface Write {
  method: string;
  body: string;
}

const MAX_REDIRECTS = 3;
const MAX_PAGES = 100;
const SHORTEST_LIMIT_MS = 60_000;
const LONGEST_LIMIT_MS = 24 * 3600_000;

/** When a rate limit ends, by the three rules of GitHub's best practices; undefined for any other refusal. */
function limitEnd({ status, headers }: Reply, message: string, now: number): number | undefined {
  const after = headers.get('retry-after');
  const reset = headers.get('x-ratelimit-remaining') === '0' ? headers.get('x-ratelimit-reset') : null;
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
  const { message = '', errors } = (reply.body ?? {}) as { message?: string; errors?: unknown };
  const said = oneLine(printable(`${message} ${errors ? JSON.stringify(errors) : ''}`), 300).replace(/\.$/, '');
  const text = `GitHub answered ${status}${said ? `: ${said}` : ''}.`;
  const until = limitEnd(reply, said, Date.now());
  const isDown = status >= 500 || status === 408;
  if (until !== undefined || isDown) return new TrackerError(text, { until, unknown: isDown, general: true });
  const advice = status === 401 ? tokenAdvice(apiUrl) : (ADVICE[status] ?? '');
  return new TrackerError(`${text} ${advice}`.trim(), { stuck: true, general: status === 401 });
}

/** GitHub's REST API: one request at a time, and the token goes to one origin only. */
export class Api {
  readonly #settings: TrackerSettings;
  readonly #token: string | undefined;
  readonly #env: Env;
  readonly #pace: Pace;
  #wroteAt = 0;

  constructor(settings: TrackerSettings, token: string | undefined, env: Env, pace: Pace) {
    const { protocol, hostname } = new URL(settings.apiUrl);
    if (protocol !== 'https:' && !isLoopback(hostname))
      throw needsPerson('github.api_url must start with https://, since the token is sent there.');
    this.#settings = settings;
    this.#token = token;
    this.#env = env;
    this.#pace = pace;
  }

  /** `expected` are the failing statuses that the caller deals with. */
  async get(url: string, ...expected: number[]): Promise<Reply> {
    for (const waitMs of this.#pace.readWaitsMs) {
      try {
        return await this.#send(url, undefined, expected);
      } catch (error) {
        if (!(error instanceof TrackerError) || error.stuck || error.until !== undefined) throw error;
        await sleep(waitMs);
      }
    }
    return this.#send(url, undefined, expected);
  }

  async list(first: string): Promise<unknown[]> {
    const items: unknown[] = [];
    for (let url: string | undefined = first, pages = 0; url; pages++) {
      if (pages === MAX_PAGES) throw needsPerson(`GitHub lists more than ${MAX_PAGES} pages at ${first}.`);
      const { body, headers }: Reply = await this.get(url);
      if (!Array.isArray(body)) throw new TrackerError(`${url} did not give a list.`, { general: true });
      items.push(...body);
      url = /<([^>]+)>;\s*rel="next"/.exec(headers.get('link') ?? '')?.[1];
    }
    return items;
  }

  /** Never repeated. */
  async post(url: string, body: object, method: 'POST' | 'PATCH' = 'POST'): Promise<Reply> {
    await sleep(Math.max(this.#wroteAt + this.#pace.writeGapMs - Date.now(), 0));
    return this.#send(url, { method, body: JSON.stringify(body) }, []).finally(() => (this.#wroteAt = Date.now()));
  }

  // Left to itself, fetch would turn a redirected POST into a GET.
  async #send(first: string, write: Write | undefined, expected: number[]): Promise<Reply> {
    for (let url = first, hops = 0; ; hops++) {
      const reply = await this.#exchange(url, write);
      const location = [301, 302, 307, 308].includes(reply.status) && reply.headers.get('location');
      if (reply.status < 300 || expected.includes(reply.status)) return reply;
      if (!location || hops === MAX_REDIRECTS) throw errorOf(reply, this.#settings.apiUrl);
      url = new URL(location, url).href;
    }
  }

  async #exchange(url: string, write: Write | undefined): Promise<Reply> {
    const { apiUrl, timeoutMs } = this.#settings;
    if (new URL(url).origin !== new URL(apiUrl).origin)
      throw needsPerson(`GitHub pointed to ${new URL(url).origin}, which is not github.api_url.`);
    try {
      const response = await fetchAs(this.#env, url, {
        ...write,
        redirect: 'manual',
        signal: AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), 2 ** 31 - 1)),
        headers: {
          accept: 'application/vnd.github+json',
          'x-github-api-version': '2022-11-28',
          'user-agent': 'storyrun',
          ...(write && { 'content-type': 'application/json' }),
          ...(this.#token && { authorization: `Bearer ${this.#token}` }),
        },
      });
      // A proxy's error page is not JSON.
      return { status: response.status, headers: response.headers, body: parseJson(await response.text()) };
    } catch (error) {
      const neverLeft = hasCode(
        (error as Error).cause ?? error,
        'ECONNREFUSED',
        'ENOTFOUND',
        'EAI_AGAIN',
        PROXY_FAILED,
      );
      throw new TrackerError(`GitHub did not answer: ${oneLine(causeOf(error))}`, {
        unknown: !neverLeft,
        general: true,
      });
    }
  }
}
