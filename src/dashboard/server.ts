import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { ZodError, prettifyError } from 'zod';
import { UserError, hasCode, messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { parseJson } from '../platform/json.js';
import { LOOPBACK } from '../platform/network/ports.js';
import { HEADERS, isLoopbackHost, isOwnOrigin, isToken, newToken } from './access.js';
import { redirect, refusal, type Reply } from './reply.js';
import { routes, type DashboardOptions, type Router } from './routes.js';

const MOST_BODY_BYTES = 100_000;

export interface Dashboard {
  /** The link, with its token. */
  url: string;
  /**
   * Returns a single-use link without the token. It is safe on a command line, which the machine's other users can
   * read.
   */
  linkForOnce(): string;
  close(): Promise<void>;
}

interface Keys {
  token: string;
  /** The secret of the single-use link, which is exchanged for the token. */
  ticket: string | null;
}

function redeem(given: string | null, keys: Keys): Reply {
  if (!keys.ticket || !isToken(given, keys.ticket))
    return refusal(
      401,
      'This link works once, and has been used. Open the link that `storyrun ui` printed. If it was not you who used it, start `storyrun ui` again.',
    );
  keys.ticket = null;
  return redirect(`/?token=${keys.token}`);
}

async function post(request: IncomingMessage, path: string, route: Router): Promise<Reply> {
  if (!isOwnOrigin(request.headers)) return refusal(403, "Only the dashboard's own page may act on a run.");
  if (!(Number(request.headers['content-length']) <= MOST_BODY_BYTES))
    return refusal(413, 'The text is too long. Shorten it, or put the detail in a file and name its path.');
  return route.post(path, parseJson(await text(request)));
}

async function answer(request: IncomingMessage, keys: Keys, route: Router, methods: string[]): Promise<Reply> {
  const { headers, method = '', url = '' } = request;
  if (!isLoopbackHost(headers.host)) return refusal(403, 'The dashboard answers only as 127.0.0.1 or localhost.');
  const [path = '', search] = url.split('?');
  const query = new URLSearchParams(search);
  if (method === 'GET' && path === '/open') return redeem(query.get('ticket'), keys);
  if (!isToken(query.get('token'), keys.token))
    return refusal(401, 'This link has no token, or an old one. Open the link that `storyrun ui` printed.');
  if (!methods.includes(method))
    return refusal(405, method === 'POST' ? 'The dashboard was started with --read-only.' : `It takes no ${method}.`);
  return method === 'POST' ? post(request, path, route) : route.get(path, query);
}

const failure = (error: unknown): Reply =>
  error instanceof ZodError ? refusal(400, prettifyError(error)) : refusal(500, messageOf(error));

/** Port 0 takes any that is free. */
export async function serveDashboard(home: Home, port: number, options: DashboardOptions = {}): Promise<Dashboard> {
  const keys: Keys = { token: newToken(), ticket: null };
  const route = await routes(home, keys.token, options);
  const methods = ['GET', 'HEAD', ...(options.readOnly ? [] : ['POST'])];
  const server = createServer((request, response) => {
    void answer(request, keys, route, methods)
      .catch(failure)
      .then(({ status, type, body, headers }) =>
        response
          .writeHead(status, { ...HEADERS, ...headers, Allow: methods.join(', '), 'Content-Type': type })
          .end(body),
      );
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((cause: unknown) => {
    if (!hasCode(cause, 'EADDRINUSE', 'EACCES')) throw cause;
    throw new UserError(`Port ${port} is ${hasCode(cause, 'EACCES') ? 'not open to you' : 'in use'}.`, {
      next: 'Name another with --port, or leave the option out to take a free one.',
      cause,
    });
  });
  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${keys.token}`,
    linkForOnce: () => `${origin}/open?ticket=${(keys.ticket = newToken())}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
