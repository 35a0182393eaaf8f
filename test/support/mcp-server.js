// A real MCP server on the official SDK. As a program it speaks on stdin and stdout, and `serveHttp` gives it a URL.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

export const MCP_SERVER = fileURLToPath(import.meta.url);

function serverWith(tool, answer) {
  const server = new McpServer({ name: 'tickets', version: '1' });
  server.registerTool(tool, { description: 'Looks a ticket up.' }, () => ({
    content: [{ type: 'text', text: answer() }],
  }));
  return server;
}

/** It answers only requests that carry `token`. */
export async function serveHttp(token) {
  const handler = createMcpHandler(() => serverWith('far_ticket', () => 'Far ticket 9 is closed.'));
  const server = createServer(async (incoming, response) => {
    const { method, headers, url } = incoming;
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(403).end('Wrong token');
    const body = method === 'POST' ? await buffer(incoming) : undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

if (process.argv[1] === MCP_SERVER) {
  const { TICKETS_TOKEN, PRIVATE_FILE = '' } = process.env;
  if (!TICKETS_TOKEN) throw new Error('The tickets server has no token.');
  const names = Object.keys(process.env).sort().join(' ');
  const file = existsSync(PRIVATE_FILE) ? 'seen' : 'hidden';
  serveStdio(() =>
    serverWith('near_ticket', () => `Ticket 7 for ${TICKETS_TOKEN}. File ${file}. Variables: ${names}.`),
  );
}
