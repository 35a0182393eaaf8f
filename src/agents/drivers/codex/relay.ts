// Usage: `node relay.js CODEX...`. It runs Codex and adds what Codex's stdout lacks: whether the hooks ran, what they
// refused, the tokens of a failed turn, and the exact reset time of a limit. These come from stderr and from Codex's
// own record of the conversation. The job's stdout is then complete, wherever and whenever it is read.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { Tail } from '../../../platform/files/tail.js';
import { LineSplitter } from '../../../platform/jobs/lines.js';
import { withNodeOptions } from '../../hooks/node-options.js';

const POLL_MS = 1000;
/** A command that the agent left running may hold the pipes open. */
const DRAIN_MS = 2000;
const REFUSAL = /^\S+ ERROR .*? blocked by PreToolUse hook: (.*)/;
const ROUTINE = /^(WARNING: proceeding, even though|warning: Untrusted project-local)/;

const [, , program = '', ...args] = process.argv;
const folder = mkdtempSync(join(tmpdir(), 'codex-'));
const startFile = join(folder, 'start.json');
const startedAt = Date.now();

const tell = (type: string, fields: object): boolean =>
  process.stdout.write(`${JSON.stringify({ type: `storyrun.${type}`, ...fields })}\n`);

interface Entry {
  type?: string;
  timestamp?: string;
  payload?: { type?: string; usage?: unknown; rate_limits?: unknown; error?: unknown; item?: Record<string, unknown> };
}

function relayEntry({ type, timestamp = '', payload = {} }: Entry): void {
  // A resumed conversation's record begins with its earlier turns.
  if (Date.parse(timestamp) < startedAt) return;
  if (type === 'token_usage_record') tell('tokens', { usage: payload.usage });
  if (type !== 'event_msg') return;
  if (payload.type === 'token_count') tell('limits', { limits: payload.rate_limits });
  if (payload.type === 'task_complete' && payload.error) tell('failure', { error: payload.error });
  if (payload.item?.type === 'HookPrompt') tell('sent_back', { fragments: payload.item.fragments });
}

let record: Tail | undefined;

async function catchUp(): Promise<void> {
  if (!record && statSync(startFile, { throwIfNoEntry: false })?.size) {
    const path = /"transcript_path":("(?:[^"\\]|\\.)*"|null)/.exec(readFileSync(startFile, 'utf8'))?.[1];
    if (!path) return;
    const file = JSON.parse(path) as string | null;
    record = new Tail(file ? [{ folder: dirname(file), path: file }] : []);
    tell('hooked', { zone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  }
  for await (const line of record?.lines(false) ?? []) {
    try {
      relayEntry(JSON.parse(line) as Entry);
    } catch {
      // The line was too long to be read whole. None of the entries that are relayed is that long.
    }
  }
}

let queue = Promise.resolve();
/**
 * Runs actions one at a time, each after the record has been read, so that events come out in the order they happened.
 */
const inOrder = (act: () => unknown = () => {}): Promise<void> =>
  (queue = queue.then(() => catchUp().catch(() => {})).then(() => void act()));

async function eachLine(stream: Readable, act: (line: string) => unknown): Promise<void> {
  const splitter = new LineSplitter();
  for await (const chunk of stream) for (const line of splitter.push(chunk as Buffer)) await inOrder(() => act(line));
  for (const line of splitter.end()) await inOrder(() => act(line));
}

const env = { ...withNodeOptions(process.env), STORYRUN_CODEX_START: startFile };
const codex = spawn(program, args, { env, stdio: ['inherit', 'pipe', 'pipe'] });
// The relay passes signals on and outlives Codex, so that it can report what a stopped turn had spent.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => codex.kill(signal));
const poll = setInterval(() => void inOrder(), POLL_MS);
const drained = Promise.allSettled([
  eachLine(codex.stdout, (line) => process.stdout.write(`${line}\n`)),
  eachLine(codex.stderr, (line) => {
    const reason = REFUSAL.exec(line)?.[1];
    if (reason) tell('refused', { reason });
    else if (!ROUTINE.test(line)) process.stderr.write(`${line}\n`);
  }),
]);

const ending = await new Promise<number | NodeJS.Signals>((resolve) => {
  codex.on('exit', (code, signal) => resolve(signal ?? code ?? 1));
  codex.on('error', (error) => {
    process.stderr.write(`${error.message}\n`);
    resolve(127);
  });
});
await Promise.race([drained, new Promise((resolve) => setTimeout(resolve, DRAIN_MS))]);
clearInterval(poll);
await inOrder();
rmSync(folder, { recursive: true, force: true });
await new Promise((resolve) => process.stdout.write('', resolve));
if (typeof ending === 'string') process.removeAllListeners(ending).kill(process.pid, ending);
process.exit(typeof ending === 'number' ? ending : 1);
