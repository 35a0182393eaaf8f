// A scripted stand-in for the Anthropic Messages API, on loopback, for the real Claude Code to talk to.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

export interface ModelRequest {
  /** The whole body, as sent. */
  raw: string;
  body: {
    model: string;
    stream?: boolean;
    tools?: { name: string }[];
    output_config?: { effort?: string };
    messages: { role: string; content: string | { type: string; text?: string }[] }[];
  };
  /** The text of the conversation's user messages, prompts included, without tool results. */
  prompt: string;
  /** The dummy key or token that it came with. */
  credential: string | undefined;
}

/** One answer of the model: text that ends the turn, a tool call, or an HTTP error. */
export interface Reply {
  text?: string;
  tool?: string;
  input?: Record<string, unknown>;
  status?: number;
  error?: { type: string; message: string };
  headers?: Record<string, string>;
  /** Sends the answer's text, and then nothing, with the connection left open. */
  stall?: boolean;
}

export interface ScriptedTurn extends Reply {
  /** Serves only requests whose body contains this. */
  match?: string;
  /** Default 1. May be Infinity. */
  times?: number;
  /** Computes the answer, for what only the prompt knows, such as the outputs folder. */
  reply?: (request: ModelRequest) => Reply | Promise<Reply>;
}

export interface ModelServer {
  url: string;
  /** The agent's requests, without the CLI's side requests. */
  requests: ModelRequest[];
  close(): Promise<void>;
}

// A 400 is not retried, so a script that is too short fails at once.
const EXHAUSTED: Reply = { status: 400, error: { type: 'invalid_request_error', message: 'The script is exhausted' } };
/** What every answer is billed for. */
const USAGE = { input_tokens: 1000, output_tokens: 100 };

/** Each request takes the first turn that is not used up and matches. A function is short for `{ reply }`. */
export async function startModelServer(script: (ScriptedTurn | ScriptedTurn['reply'])[]): Promise<ModelServer> {
  const turns = script.map((turn) => ({ times: 1, ...(typeof turn === 'function' ? { reply: turn } : turn) }));
  const requests: ModelRequest[] = [];

  async function replyTo(request: ModelRequest): Promise<Reply> {
    // A request that offers no tools asks for a title or the like.
    if (!request.body.tools?.length) return { text: 'ok' };
    requests.push(request);
    const turn = turns.find(({ times, match = '' }) => times > 0 && request.raw.includes(match));
    if (!turn) return EXHAUSTED;
    turn.times -= 1;
    return turn.reply ? turn.reply(request) : turn;
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = incoming.url?.split('?')[0];
    if (path === '/v1/messages/count_tokens') return sendJson(response, 200, { input_tokens: 100 });
    if (path !== '/v1/messages') return sendJson(response, 404, {});
    const request = await readRequest(incoming);
    const reply = await replyTo(request).catch((error) => ({
      status: 400,
      error: { type: 'invalid_request_error', message: `The script threw ${error}` },
    }));
    send(response, request, reply);
  }

  const server = createServer((incoming, response) => handle(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

async function readRequest(incoming: IncomingMessage): Promise<ModelRequest> {
  const raw = await readText(incoming);
  const body: ModelRequest['body'] = JSON.parse(raw);
  const prompt = body.messages
    .filter(({ role }) => role === 'user')
    .flatMap(({ content }) => (typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? [])))
    .join('\n');
  const { authorization, 'x-api-key': key } = incoming.headers;
  return { raw, body, prompt, credential: key?.toString() ?? authorization?.replace(/^Bearer /, '') };
}

function sendJson(response: ServerResponse, status: number, value: unknown, headers?: Reply['headers']): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

function send(response: ServerResponse, { body }: ModelRequest, reply: Reply): void {
  const { text, tool, input = {}, status, headers, error = { type: 'api_error', message: 'Scripted' } } = reply;
  if (status) return sendJson(response, status, { type: 'error', error }, headers);

  const id = randomUUID().replaceAll('-', '');
  const said = text === undefined ? [] : [{ type: 'text', text }];
  const called = tool === undefined ? [] : [{ type: 'tool_use', id: `toolu_${id}`, name: tool, input }];
  const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: body.model, usage: USAGE };
  const stop = { stop_reason: tool ? 'tool_use' : 'end_turn', stop_sequence: null };
  if (!body.stream) return sendJson(response, 200, { ...message, ...stop, content: [...said, ...called] }, headers);

  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
  const emit = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  emit('message_start', { message: { ...message, content: [], usage: { ...USAGE, output_tokens: 1 } } });
  const blocks = [
    ...said.map((block) => [
      { ...block, text: '' },
      { type: 'text_delta', text },
    ]),
    ...called.map((block) => [
      { ...block, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]),
  ];
  for (const [index, [opening, delta]] of blocks.entries()) {
    emit('content_block_start', { index, content_block: opening });
    emit('content_block_delta', { index, delta });
    if (reply.stall) return;
    emit('content_block_stop', { index });
  }
  emit('message_delta', { delta: stop, usage: { output_tokens: USAGE.output_tokens } });
  emit('message_stop');
  response.end();
}
