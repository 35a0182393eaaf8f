// The MCP servers that the config gives to agents.
import { z } from 'zod';
import type { Env } from '../../platform/processes/variables.js';
import { secretsIn, type Secret, type SecretSettings } from '../../platform/secrets/secrets.js';
import type { Path } from '../../platform/yaml/problem.js';

const text = z.string().trim().min(1);
const table = z.record(z.string(), z.string());
/** A shorter value, such as a team's name, is a secret only by the usual rules. */
const SHORTEST_TOKEN = 12;
const REFERENCE = /\$\{(\w+)\}/g;

const serverSchema = z.strictObject({
  command: z.array(text).min(1).optional().describe('The program and its arguments, run with no shell'),
  env: table.optional().describe("The command's variables; ${NAME} is expanded"),
  url: text.optional().describe('A server that speaks Streamable HTTP'),
  headers: table.optional().describe('Sent to the URL; ${NAME} is expanded'),
  stages: z.array(text).min(1).optional().describe('Default: every stage that writes'),
});
export const mcpServersSchema = z.record(z.string(), serverSchema);
type Servers = z.infer<typeof mcpServersSchema>;

/** A server with its variables expanded. */
export type McpServer = Omit<Servers[string], 'stages'> & { name: string };

export function* mcpFaults(servers: Servers = {}): Generator<{ path: Path; message: string }> {
  for (const [name, { command, url, env, headers }] of Object.entries(servers)) {
    const fault = (message: string, ...key: string[]): { path: Path; message: string } => ({
      path: ['mcp_servers', name, ...key],
      message,
    });
    // The name becomes part of each tool's name, which models restrict.
    if (!/^[a-z][\w-]{0,31}$/i.test(name)) yield fault('expected a name of at most 32 letters, digits, - and _.');
    if (!command === !url) yield fault('expected either a command or a url.');
    if (command?.length === 1 && /^[^/]*\s/.test(command[0] ?? ''))
      yield fault('expected a list of words, such as [npx, my-server].', 'command');
    if (url && !/^(https?:\/\/[^/]|\$\{)/.test(url)) yield fault('expected an http or https URL.', 'url');
    if (url && env) yield fault('only a command has variables. Send a token in `headers`.', 'env');
    if (command && headers) yield fault('only a url takes headers. Give a command its token in `env`.', 'headers');
  }
}

const referencesIn = (value: unknown): string[] =>
  [...JSON.stringify(value).matchAll(REFERENCE)].map(([, name = '']) => name);

export const unsetVariables = (server: Servers[string], env: Env): string[] =>
  [...new Set(referencesIn(server))].filter((name) => env[name] === undefined);

export function expandServer(name: string, { stages, ...server }: Servers[string], env: Env): McpServer {
  const expand = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(REFERENCE, (_, used: string) => env[used] ?? '') : value;
  return { name, ...(JSON.parse(JSON.stringify(server), expand) as typeof server) };
}

/** What looks secret in a server's variables, headers and URL, and the variables that it is sent. */
export function mcpSecrets(config: SecretSettings & { mcp_servers?: Servers }, env: Env): Secret[] {
  return Object.entries(config.mcp_servers ?? {}).flatMap(([name, written]) => {
    const { url = '', headers = {}, env: own } = expandServer(name, written, env);
    const query = URL.canParse(url) ? [...new URL(url).searchParams] : [];
    const sent = [...Object.entries(headers), ...query].map(([key, value]) => [key.replaceAll('-', '_'), value]);
    const afterHost = written.url?.replace(/^(https?:\/\/[^/?]*|\$\{\w+\}(?=\/))/, '');
    const used = referencesIn([written.headers, afterHost]).filter(
      (each) => (env[each] ?? '').length >= SHORTEST_TOKEN,
    );
    const { not_secrets } = config;
    return [
      ...secretsIn(Object.fromEntries(used.map((each) => [each, env[each]])), { secrets: used, not_secrets }),
      ...secretsIn({ ...own, ...Object.fromEntries(sent), [`mcp_servers.${name}.url`]: url }, config),
    ];
  });
}
