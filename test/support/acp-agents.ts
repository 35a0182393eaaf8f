// The real Gemini CLI and OpenCode, dev dependencies, each set up to talk to a scripted model and to nothing else.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { startModelServer } from './model-server.js';

const packages = fileURLToPath(new URL('../../node_modules', import.meta.url));

/** One answer of the model. `limit` is a usage limit that resets in that many seconds. */
export interface AcpReply {
  text?: string;
  shell?: string;
  write?: { path: string; content: string };
  /** The end of a tool's name, since each agent puts its own prefix before a server's tools. */
  mcp?: string;
  limit?: number;
  status?: number;
  message?: string;
}
type Script = (AcpReply | ((raw: string) => AcpReply | Promise<AcpReply>))[];

// A 400 is not retried, so a script that is too short fails at once.
const EXHAUSTED: AcpReply = { status: 400, message: 'The script is exhausted' };

function scripted(script: Script) {
  const replies = [...script];
  /** The bodies of the agent's requests, without its side requests. */
  const requests: string[] = [];
  const next = async (raw: string) => {
    requests.push(raw);
    const reply = replies.shift() ?? EXHAUSTED;
    return typeof reply === 'function' ? reply(raw) : reply;
  };
  return { requests, next };
}

export const toolEnding = (raw: string, end: string) => new RegExp(`"name":"([\\w-]*${end})"`).exec(raw)?.[1] ?? end;

function writeSettings(path: string, settings: object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `// People keep comments here.\n${JSON.stringify(settings)}`);
}

/** Neither scripted server tunnels, so nothing can leave this machine. */
const isolated = (url: string, home: string, bin: string) => ({
  PATH: [bin, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
  HOME: home,
  TMPDIR: home,
  HTTPS_PROXY: url,
  NO_PROXY: '127.0.0.1,localhost',
});

function geminiError({ limit, status, message }: AcpReply) {
  if (!limit) return { code: status, message };
  const type = 'type.googleapis.com/google.rpc';
  return {
    code: 429,
    status: 'RESOURCE_EXHAUSTED',
    message: `You have exhausted your capacity on this model. Your quota will reset after ${limit}s.`,
    details: [{ '@type': `${type}.ErrorInfo`, reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' }],
  };
}

function geminiPart({ text, shell, write, mcp = '' }: AcpReply, raw: string) {
  if (text) return { text };
  if (shell) return { functionCall: { name: 'run_shell_command', args: { command: shell } } };
  if (write) return { functionCall: { name: 'write_file', args: { file_path: write.path, content: write.content } } };
  return { functionCall: { name: toolEnding(raw, mcp), args: {} } };
}

async function gemini(script: Script) {
  const { requests, next } = scripted(script);
  const server = createServer(async (incoming, response) => {
    const raw = await readText(incoming).catch(() => '');
    const isStream = incoming.url?.includes(':streamGenerateContent');
    const reply = isStream ? await next(`${incoming.url} ${raw}`) : { text: '{}' };
    const json = { 'content-type': 'application/json' };
    if (reply.limit || reply.status)
      return response.writeHead(reply.status ?? 429, json).end(JSON.stringify({ error: geminiError(reply) }));
    const answer = JSON.stringify({
      candidates: [{ content: { role: 'model', parts: [geminiPart(reply, raw)] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 1000, cachedContentTokenCount: 200, candidatesTokenCount: 100 },
    });
    if (isStream) response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${answer}\n\n`);
    else response.writeHead(200, json).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    agent: { driver: 'acp' as const, command: ['gemini', '--acp'] },
    requests,
    close: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
    /** Logs in at `home`, with the key in a file, and returns a whole environment. */
    setUp(home: string): Record<string, string> {
      writeSettings(join(home, '.gemini/settings.json'), {
        security: { auth: { selectedType: 'gemini-api-key' } },
        // With no model named, it would first ask another one which to use.
        model: { name: 'gemini-2.5-pro' },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      });
      writeFileSync(join(home, '.gemini/.env'), 'GEMINI_API_KEY=dummy-key\n');
      const env = isolated(url, home, join(packages, '.bin'));
      return { ...env, GOOGLE_GEMINI_BASE_URL: url };
    },
  };
}

function anthropicReply({ text, shell, write, mcp = '', limit, status, message = '' }: AcpReply, raw: string) {
  const error = { type: 'rate_limit_error', message: 'Usage limit reached' };
  if (limit) return { status: 429, error, headers: { 'retry-after': String(limit) } };
  if (status) return { status, error: { type: 'api_error', message } };
  if (text) return { text };
  if (shell) return { tool: 'bash', input: { command: shell, description: 'A command' } };
  if (write) return { tool: 'write', input: { filePath: write.path, content: write.content } };
  return { tool: toolEnding(raw, mcp), input: {} };
}

async function openCode(script: Script) {
  const { requests, next } = scripted(script);
  const { url, close } = await startModelServer([
    { times: Infinity, reply: async ({ raw }) => anthropicReply(await next(raw), raw) },
  ]);
  return {
    agent: { driver: 'acp' as const, command: ['opencode', 'acp'] },
    requests,
    close,
    setUp(home: string): Record<string, string> {
      writeSettings(join(home, '.config/opencode/opencode.jsonc'), {
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
        enabled_providers: ['anthropic'],
        model: 'anthropic/claude-sonnet-4-6',
        share: 'disabled',
      });
      mkdirSync(join(home, '.local/share/opencode'), { recursive: true });
      writeFileSync(
        join(home, '.local/share/opencode/auth.json'),
        '{"anthropic": {"type": "api", "key": "dummy-key"}}',
      );
      return {
        // The package's own `opencode` is put in place by an install script, which is not run.
        ...isolated(url, home, join(packages, `opencode-${process.platform}-${process.arch}`, 'bin')),
        OPENCODE_DISABLE_MODELS_FETCH: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
        // At its start it installs the package for plugins.
        npm_config_offline: 'true',
      };
    },
  };
}

export const REAL_AGENTS = ['Gemini CLI', 'OpenCode'] as const;

export const acpAgent = (name: (typeof REAL_AGENTS)[number], script: Script) =>
  name === 'OpenCode' ? openCode(script) : gemini(script);
