import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A receiver on loopback. It gives `answers` in order and then 200; null never answers. */
export async function startWebhook(answers: (number | null)[] = []) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: JSON.parse(await text(request)) });
    const status = answers.length > 0 ? answers.shift() : 200;
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks/T0K3N-in-the-path`;
  return { url, received, close: () => (server.closeAllConnections(), server.close()) };
}
