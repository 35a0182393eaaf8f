import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UserError, hasCode, messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { LOOPBACK } from '../platform/network/ports.js';
import type { PoolView } from '../pool/client/states.js';
import { HEADERS, isLoopbackHost, isToken, newToken } from './access.js';
import { redirect, refusal, type Reply } from './reply.js';
import { routes, type Router } from './routes.js';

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

async function answer({ headers, method, url = '' }: IncomingMessage, keys: Keys, route: Router): Promise<Reply> {
  if (!isLoopbackHost(headers.host)) return refusal(403, 'The dashboard answers only as 127.0.0.1 or localhost.');
  const [path = '', search] = url.split('?');
  const query = new URLSearchParams(search);
  if (method === 'GET' && path === '/open') return redeem(query.get('ticket'), keys);
  if (!isToken(query.get('token'), keys.token))
    return refusal(401, 'This link has no token, or an old one. Open the link that `storyrun ui` printed.');
  if (method !== 'GET' && method !== 'HEAD') return refusal(405, 'The dashboard only reads.');
  return route(path, query).catch((error: unknown) => refusal(500, messageOf(error)));
}

/** Port 0 takes any that is free. */
export async function serveDashboard(home: Home, port: number, pool?: () => Promise<PoolView>): Promise<Dashboard> {
  const keys: Keys = { token: newToken(), ticket: null };
  const route = await routes(home, keys.token, pool);
  const server = createServer((request, response) => {
    void answer(request, keys, route).then(({ status, type, body, headers }) =>
      response.writeHead(status, { ...HEADERS, ...headers, Allow: 'GET, HEAD', 'Content-Type': type }).end(body),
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
