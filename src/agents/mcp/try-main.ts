// Usage: `node try-main.js SERVERS`, a list of ServerCommand. It starts each server as an agent would, and prints a
// line of JSON with its number of tools, or with why it did not start.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { messageOf } from '../../platform/errors.js';
import type { ServerCommand } from './servers.js';

const [, , servers = '', timeoutMs] = process.argv;
const options = { timeout: Number(timeoutMs) };

async function tryServer({ name, command, args, variables }: ServerCommand): Promise<object> {
  const env = Object.fromEntries(variables.flatMap((each) => (process.env[each] ? [[each, process.env[each]]] : [])));
  const transport = new StdioClientTransport({ command, args, env, stderr: 'pipe' });
  let stderr = '';
  transport.stderr?.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  const client = new Client({ name: 'storyrun', version: '1' });
  try {
    await client.connect(transport, options);
    const listed = client.getServerCapabilities()?.tools ? await client.listTools(undefined, options) : undefined;
    return { name, tools: listed?.tools.length ?? 0 };
  } catch (error) {
    return { name, error: messageOf(error), stderr };
  } finally {
    await client.close();
  }
}

for (const result of await Promise.all((JSON.parse(servers) as ServerCommand[]).map(tryServer)))
  process.stdout.write(`${JSON.stringify(result)}\n`);
process.stdout.write('', () => process.exit(0));
