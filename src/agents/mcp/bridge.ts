// Offers a server at a URL on stdin and stdout.
import { createInterface } from 'node:readline';
import { StreamableHTTPClientTransport, deserializeMessage, serializeMessage } from '@modelcontextprotocol/client';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { EnvHttpProxyAgent, fetch } from 'undici';

const INTERNAL_ERROR = -32603;

/** A failed `fetch` has its reason in a chain of causes. */
const reasonOf = (error: unknown): string =>
  error instanceof Error
    ? [error.message, error.cause && reasonOf(error.cause)].filter(Boolean).join(': ')
    : String(error);

export async function bridge(url: string, headers: Record<string, string> = {}): Promise<void> {
  // undici warns that this class is experimental, which would be quoted as the cause of a failure.
  process.removeAllListeners('warning');
  // A proxy is the only way out of the sandbox, and Node's own fetch ignores it. A tool may take long to answer.
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: (target, init) => fetch(target, { ...init, dispatcher } as never) as unknown as Promise<Response>,
  });
  const write = (message: JSONRPCMessage): boolean => process.stdout.write(serializeMessage(message));
  transport.onmessage = (message) => {
    // Later requests must name the version that the server chose.
    const version = 'result' in message && message.result.protocolVersion;
    if (typeof version === 'string') transport.setProtocolVersion(version);
    write(message);
  };
  await transport.start();
  for await (const line of createInterface(process.stdin)) {
    if (!line.trim()) continue;
    const message = deserializeMessage(line);
    transport.send(message).catch((error: unknown) => {
      if ('method' in message && 'id' in message)
        write({ jsonrpc: '2.0', id: message.id, error: { code: INTERNAL_ERROR, message: reasonOf(error) } });
    });
  }
  await transport.terminateSession().catch(() => {});
  process.exit(0);
}
