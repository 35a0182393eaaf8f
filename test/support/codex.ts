// The real Codex, a dev dependency, and a scripted stand-in on loopback for the Responses API that it talks to.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { stringify } from 'smol-toml';

const binaryPackage = `@openai/codex-${process.platform}-${process.arch}`;
const vendor = join(dirname(createRequire(import.meta.url).resolve(`${binaryPackage}/package.json`)), 'vendor');

/** On PATH, this folder makes the real binary `codex`. */
export const codexFolder = join(vendor, readdirSync(vendor)[0]!, 'bin');

/** A whole environment, and the config in `home`, a temporary folder. With `key`, Codex retries no request. */
export function codexEnv(options: { url: string; home: string; login?: 'key' | 'chatgpt' | 'none'; config?: object }) {
  const { url, home, login = 'key', config } = options;
  const folder = join(home, '.codex');
  const provider = { name: 'Scripted', base_url: `${url}/v1`, env_key: 'SCRIPTED_KEY', wire_api: 'responses' };
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'config.toml'),
    stringify({
      check_for_update_on_startup: false,
      // Without this, an Enter that comes soon after typed text counts as part of a paste.
      tui: { disable_paste_burst: true },
      analytics: { enabled: false },
      features: { plugins: false },
      openai_base_url: `${url}/v1`,
      chatgpt_base_url: url,
      ...(login === 'key' && {
        model_provider: 'scripted',
        model_providers: { scripted: { ...provider, request_max_retries: 0, stream_max_retries: 0 } },
      }),
      ...config,
    }),
  );
  if (login === 'chatgpt') writeFileSync(join(folder, 'auth.json'), JSON.stringify(chatGptLogin('account-1')));
  return {
    PATH: [codexFolder, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
    HOME: home,
    TMPDIR: home,
    // The server refuses to tunnel, so nothing can leave this machine.
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1,localhost',
    ...(login === 'key' && { SCRIPTED_KEY: 'dummy-key' }),
  } as Record<string, string>;
}

export function chatGptLogin(account: string) {
  const claims = {
    exp: 4e9,
    'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: account },
  };
  const token = `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.dummy`;
  const tokens = { id_token: token, access_token: token, refresh_token: 'dummy', account_id: account };
  return { auth_mode: 'chatgpt', tokens, last_refresh: new Date().toISOString() };
}

export interface CodexRequest {
  /** Empty when the body was compressed, as it is under a ChatGPT login. */
  raw: string;
  body: { model?: string; reasoning?: { effort?: string } };
  headers: IncomingHttpHeaders;
}

/** One answer of the model: text that ends the turn, a tool call, an HTTP error, a failed stream, or silence. */
export interface CodexReply {
  text?: string;
  shell?: string;
  /** More arguments of the shell tool. */
  options?: object;
  patch?: string;
  /** JavaScript that calls the tools, which is how the default model is asked to. */
  code?: string;
  status?: number;
  error?: object;
  headers?: Record<string, string>;
  stall?: boolean;
}

export const windowHeaders = (which: 'primary' | 'secondary', percent: number, resetsAtSeconds: number) => ({
  [`x-codex-${which}-used-percent`]: String(percent),
  [`x-codex-${which}-window-minutes`]: which === 'primary' ? '300' : '10080',
  [`x-codex-${which}-reset-at`]: String(resetsAtSeconds),
});

export const codexLimit = (resets_at: number, headers = windowHeaders('primary', 100, resets_at)): CodexReply => ({
  status: 429,
  error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at },
  headers,
});

// A 400 is not retried, so a script that is too short fails at once.
const EXHAUSTED = { status: 400, error: { type: 'invalid_request_error', message: 'The script is exhausted' } };
/** What every answer is billed for. */
const USAGE = {
  input_tokens: 1000,
  input_tokens_details: { cached_tokens: 200 },
  output_tokens: 100,
  total_tokens: 1100,
};

/** Each request takes the next reply. */
export async function startCodexServer(script: (CodexReply | ((request: CodexRequest) => CodexReply))[]) {
  const replies = [...script];
  const requests: CodexRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const { headers, method, url } = incoming;
    if (url !== '/v1/responses') return response.writeHead(404).end();
    // Codex tries a WebSocket first, and uses plain HTTP when that is refused.
    if (method !== 'POST') return response.writeHead(426).end();
    const bytes = await buffer(incoming).catch(() => '{}');
    const raw = headers['content-encoding'] ? '' : bytes.toString();
    const request = { raw, body: JSON.parse(raw || '{}'), headers };
    // On a terminal it also asks for a title, as structured output.
    if (request.body.text?.format) return send(response, { text: '{"title": "Scripted"}' });
    requests.push(request);
    const reply = replies.shift() ?? EXHAUSTED;
    send(response, typeof reply === 'function' ? reply(request) : reply);
  });
  server.on('connect', (_request, socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function itemFor({ text, shell, options, patch, code }: CodexReply, id: string) {
  if (text) return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  if (!shell)
    return { type: 'custom_tool_call', call_id: id, name: patch ? 'apply_patch' : 'exec', input: patch ?? code };
  const input = { cmd: shell, yield_time_ms: 30_000, ...options };
  return { type: 'function_call', call_id: id, name: 'exec_command', arguments: JSON.stringify(input) };
}

function send(response: ServerResponse, reply: CodexReply): void {
  const { status, headers, error, stall } = reply;
  if (status) {
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify({ error }));
    return;
  }
  const id = randomUUID();
  const emit = (type: string, data: object) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  emit('response.created', { response: { id } });
  if (stall) return;
  if (error) emit('response.failed', { response: { id, error } });
  else {
    emit('response.output_item.done', { item: itemFor(reply, id) });
    emit('response.completed', { response: { id, usage: USAGE } });
  }
  response.end();
}
