// A client for a forge's REST API. Gitea's follows GitHub's closely enough for both to use Octokit.
import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { retry } from '@octokit/plugin-retry';
import { LRUCache } from 'lru-cache';
import { TrackerError } from '../../outbound/errors.js';
import { fetchAs } from '../../platform/network/fetch.js';
import { isLoopback } from '../../platform/network/proxy.js';
import { digestOf } from '../../platform/text.js';
import type { ForgeAccess, Pace } from '../forge.js';
import { errorOf, needsPerson, trackerErrorOf, type Reply, type RequestError } from './failures.js';

export interface Server {
  name: string;
  apiUrl: string;
  /** In the form `owner/name`. */
  repository: string;
  token: string | undefined;
  tokenAdvice: string;
  headers: Record<string, string>;
  /** The parameter for the length of a page, and the most that it allows. */
  pageSize: [name: string, most: number];
  writeGapMs: number;
}

const JSON_TYPE = { 'content-type': 'application/json' };
const REDIRECTS = [301, 302, 307, 308];
const MAX_REDIRECTS = 3;
const MAX_PAGES = 1000;
const LOG_CHARACTERS = 200_000;

/** The last answer from each address that gave an ETag. GitHub does not count a request that it answers with 304. */
const answers = new LRUCache<string, Reply>({
  maxSize: 50_000_000,
  sizeCalculation: (reply) => JSON.stringify(reply).length,
});

/** The token is checked here, because fetch's error for an invalid header would print it. */
export function checkedToken(text: string | undefined, source: string): string | undefined {
  const token = text?.trim();
  if (token && !/^[!-~]+$/.test(token)) throw needsPerson(`${source} does not hold a token.`);
  return token || undefined;
}

const isSecure = ({ protocol, hostname }: URL): boolean => protocol === 'https:' || isLoopback(hostname);

/** Every failure is a TrackerError, which says whether and when to try again. */
export class Api {
  readonly repositoryUrl: string;
  readonly #octokit: Octokit;
  readonly #pace: Pace;
  readonly #headers: Record<string, string>;
  #wroteAt = 0;

  constructor(
    private readonly access: ForgeAccess,
    readonly server: Server,
  ) {
    const { name, apiUrl, repository, token, headers, writeGapMs } = server;
    if (!isSecure(new URL(apiUrl)))
      throw needsPerson(
        `The address of ${name} must start with https://, since the token is sent there. Set forge.url.`,
      );
    this.repositoryUrl = `${apiUrl}/repos/${repository}`;
    this.#pace = access.pace ?? { writeGapMs, readRetries: 2, retryWaitMs: 500 };
    this.#headers = { ...headers, ...(token && { authorization: `Bearer ${token}` }) };

    // This runs before the retry plugin sees an error. A refusal or a rate limit is not worth retrying at once.
    const retryOnlyOutages = ({ hook }: Octokit): void =>
      hook.error('request', (error, { request }) => {
        const { stuck, until } = trackerErrorOf(error, server);
        if (stuck || until !== undefined) request.retries = 0;
        throw error;
      });
    this.#octokit = new (Octokit.plugin(retryOnlyOutages, retry))({
      userAgent: 'storyrun',
      retry: { doNotRetry: [], retryAfterBaseValue: this.#pace.retryWaitMs },
      request: { fetch: (url: string, init: RequestInit) => this.#fetchJson(url, init) },
    });
  }

  /** `expected` lists the error statuses that are returned to the caller instead of thrown. */
  async get(url: string, ...expected: number[]): Promise<Reply> {
    const key = `${digestOf(this.server.token ?? '')} ${url}`;
    const known = answers.get(key);
    const condition = known && { 'if-none-match': String(known.headers.etag) };
    const reply = await this.#send({ method: 'GET', url }, this.#pace.readRetries, [304, ...expected], condition);
    if (known && reply.status === 304) return known;
    if (reply.status === 200 && reply.headers.etag) answers.set(key, reply);
    return reply;
  }

  /** Reads every page of a list. `field` names the list if the answer is an object. */
  async list<T = unknown>(address: string, field?: string): Promise<T[]> {
    const { name, pageSize } = this.server;
    const url = new URL(address);
    url.searchParams.set(pageSize[0], String(pageSize[1]));
    const all: T[] = [];
    for (let page = 2, next = url.href; page <= MAX_PAGES + 1; page++) {
      const { data, headers } = await this.get(next);
      const listed = field ? (data as Record<string, unknown> | undefined)?.[field] : data;
      // Gitea gives null for an empty list. An empty answer is no list, or an issue that exists would be filed again.
      if (listed !== null && !Array.isArray(listed))
        throw new TrackerError(`${next} did not give a list.`, { general: true });
      const items = (listed ?? []) as T[];
      all.push(...items);

      const total = headers['x-total-count'];
      const linked = total === undefined ? /<([^>]+)>; *rel="next"/.exec(String(headers.link))?.[1] : undefined;
      // A full page that is answered with 304 may have gained a successor that its stored links do not name.
      const hasMore = total === undefined ? items.length === pageSize[1] : items.length > 0 && all.length < +total;
      if (!linked && !hasMore) return all;
      url.searchParams.set('page', String(page));
      next = linked ?? url.href;
    }
    throw needsPerson(`${name} lists more than ${MAX_PAGES} pages at ${address}.`);
  }

  /** A write is never retried, since one whose answer was lost may have been carried out. */
  async post(url: string, data: object, method: 'POST' | 'PATCH' = 'POST'): Promise<Reply> {
    await sleep(Math.max(this.#wroteAt + this.#pace.writeGapMs - Date.now(), 0));
    return this.#send({ method, url, data }, 0).finally(() => (this.#wroteAt = Date.now()));
  }

  /**
   * Returns the end of a log, or undefined if it has expired or this token may not read it. GitHub redirects to another
   * host, which does not get the token.
   */
  async download(url: string): Promise<string | undefined> {
    try {
      const first = await this.#fetch(url, { headers: { ...this.#headers, 'user-agent': 'storyrun' } });
      const location = REDIRECTS.includes(first.status) && new URL(first.headers.get('location') ?? '', url);
      const response = location && isSecure(location) ? await this.#fetch(location.href, {}) : first;
      let text = '';
      for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? [])
        text = (text + chunk).slice(-LOG_CHARACTERS);
      if (response.ok) return text;
      const reply = { status: response.status, headers: Object.fromEntries(response.headers), data: { message: text } };
      const error = errorOf(reply, this.server);
      if (error.until === undefined) return undefined;
      throw error;
    } catch (cause) {
      // A log that cannot be had must not hold up the work for ever. Only a rate limit is worth waiting for.
      if (cause instanceof TrackerError) throw cause;
      return undefined;
    }
  }

  async #send(request: object, retries: number, expected: number[] = [], more: object = {}): Promise<Reply> {
    const options = { ...request, headers: { ...this.#headers, ...more }, request: { retries } };
    const { status, headers, data }: Reply = await this.#octokit
      .request(options as never)
      .catch((error: RequestError) => {
        if (error.response) return error.response;
        throw trackerErrorOf(error, this.server);
      });
    const reply = { status, headers, data };
    const error = status < 300 ? undefined : errorOf(reply, this.server);
    if (!error || (expected.includes(status) && error.until === undefined)) return reply;
    throw error;
  }

  /** Goes through the user's proxy, and follows no redirect. */
  #fetch(url: string, init: RequestInit): Promise<Response> {
    const signal = AbortSignal.timeout(Math.min(Math.ceil(this.access.settings.timeoutMs), 2 ** 31 - 1));
    return fetchAs(this.access.env, url, { ...init, redirect: 'manual', signal });
  }

  /**
   * The `fetch` that Octokit uses. It sends the token to one origin only. It follows redirects itself, since the
   * standard fetch would turn a redirected POST into a GET.
   */
  async #fetchJson(first: string, init: RequestInit): Promise<Response> {
    const { name, apiUrl } = this.server;
    for (let url = new URL(first), hops = 0; ; hops++) {
      if (url.origin !== new URL(apiUrl).origin)
        throw needsPerson(`${name} pointed to ${url.origin}, which is not where its API is. Check forge.url.`);
      const response = await this.#fetch(url.href, init);
      // The body is read here, because Octokit would take one that breaks off for an empty answer.
      const text = await response.text();
      const { status, headers } = response;
      const location = REDIRECTS.includes(status) && headers.get('location');
      if (!location || hops === MAX_REDIRECTS)
        return new Response(text || null, { status, headers: { ...Object.fromEntries(headers), ...JSON_TYPE } });
      url = new URL(location, url);
    }
  }
}
