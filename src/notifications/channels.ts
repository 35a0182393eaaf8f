import { join } from 'node:path';
import which from 'which';
import type { Attempt } from '../outbound/protocol.js';
import { causeOf } from '../platform/errors.js';
import { readTail, writeJson } from '../platform/files/files.js';
import type { JobSpec } from '../platform/jobs/job.js';
import type { StepJobs } from '../platform/jobs/step.js';
import { PROXY_FAILED, fetchAs } from '../platform/network/fetch.js';
import type { Env } from '../platform/processes/variables.js';
import { oneLine } from '../platform/text.js';
import type { NotifySettings } from '../project/config/notify.js';
import { readState } from '../run/folder/store.js';
import { needsPerson } from '../run/state/needs.js';
import { desktopCommand, webhookBody, type Message } from './notice.js';

/** Everything needed to send one notice, even long after its run has deleted its stored environment. */
export interface Envelope {
  format: 1;
  message: Message;
  settings: NotifySettings;
  command?: string;
  env: Env;
  /** The shell's own proxy variables, since the config's `env` applies only to jobs. */
  proxyEnv: Partial<Env>;
  root: string;
  /** The record of the run that the notice is about. A failure is logged there. */
  record?: string;
  /** That run's folder in the home. */
  runDir?: string;
}

/** The webhook failed in a way that may be temporary. `waitMs` is the wait that it asked for. */
export class TryLater extends Error {
  constructor(readonly waitMs: number) {
    super('The webhook is to be tried again.');
  }
}

/** Sends the notice unless that was done before. Returns what went wrong, or null, or throws TryLater. */
type Channel = (step: StepJobs, attempt: Attempt) => Promise<string | null>;

const LONGEST_RETRY_AFTER_SECONDS = 3600;
const OUTPUT_CAP = { headBytes: 64 * 1024, tailBytes: 64 * 1024 };

export async function channelsOf(envelope: Envelope): Promise<Record<string, Channel>> {
  const { message, settings, command, env } = envelope;
  const argv = settings.desktop ? desktopCommand(message, process.platform, env) : undefined;
  const isInstalled = argv && (await which(argv[0] ?? '', { nothrow: true, path: env.PATH ?? '/usr/bin' }));
  const channels: Record<string, Channel> = {};
  if (argv && isInstalled)
    channels['The desktop notice'] = (step) => run(step, 'desktop', envelope, { argv, cwd: '/', env });
  if (settings.webhook)
    channels['The webhook'] = (step, attempt) => step.once('webhook', () => post(envelope, attempt));
  if (command) channels.notify_command = (step) => runCommand(step, command, envelope);
  return channels;
}

async function runCommand(step: StepJobs, command: string, envelope: Envelope): Promise<string | null> {
  const { id, event, title, text, data = { event, title, text } } = envelope.message;
  const stdinFile = join(step.dir, 'input.json');
  await writeJson(stdinFile, data, { fsync: false });
  const env = {
    ...envelope.env,
    STORYRUN_NOTICE_ID: id,
    STORYRUN_NOTICE_EVENT: event,
    STORYRUN_NOTICE_TITLE: title,
    STORYRUN_NOTICE_TEXT: text,
  };
  return run(step, 'command', envelope, { argv: ['/bin/sh', '-c', command], cwd: envelope.root, env, stdinFile });
}

/**
 * Runs the program as a job, so that it runs only once whatever happens to the worker, and so that a timeout also ends
 * its children.
 */
async function run(
  step: StepJobs,
  label: string,
  { settings }: Envelope,
  spec: Omit<JobSpec, 'timeoutMs'>,
): Promise<string | null> {
  const timeoutMs = settings.timeout_seconds * 1000;
  const job = await step.job(label, async () => ({ ...spec, timeoutMs, outputCap: OUTPUT_CAP }));
  if (job.exitCode === 0) return null;
  if (job.ending === 'timeout') return `it was ended after ${settings.timeout_seconds} s`;
  const said = oneLine(await readTail(job.stderrFile, 300), 300);
  return `${job.exitCode === null ? 'it did not run to its end' : `it exited with code ${job.exitCode}`}${said && `: ${said}`}`;
}

/** Posts to the webhook. The problem that it returns never quotes the URL, which is a secret. */
async function post({ message, settings, env, proxyEnv, runDir }: Envelope, attempt: Attempt): Promise<string | null> {
  if (!attempt.isFirst && (await isAnswered(message, runDir))) return null;
  const written = settings.webhook ?? '';
  const unset = [...written.matchAll(/\$\{(\w+)\}/g)].find(([, name = '']) => !env[name]);
  if (unset) return `${unset[1]} is not set in the shell that started the run`;
  const address = written.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? '').trim();
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) return 'its address is not an http(s) URL';

  const url = new URL(address);
  const headers: Record<string, string> = { 'content-type': 'application/json', 'idempotency-key': message.id };
  if (url.username) {
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
    url.username = url.password = '';
  }
  const body = JSON.stringify(webhookBody(message, url, settings.webhook_format));
  const failure = await request(proxyEnv, url, { headers, body }, settings.timeout_seconds);
  if (!failure?.isTemporary || attempt.isLast) return failure?.problem ?? null;
  throw new TryLater(Math.min(failure.retryAfter || 0, LONGEST_RETRY_AFTER_SECONDS) * 1000);
}

/** Whether the person has dealt with the run meanwhile. A late notice that asks for them would only mislead. */
async function isAnswered({ event }: Message, runDir: string | undefined): Promise<boolean> {
  if (!runDir || (event !== 'escalated' && event !== 'waiting')) return false;
  const state = await readState(runDir).catch(() => undefined);
  return state !== undefined && !needsPerson(state);
}

async function request(
  env: Partial<Env>,
  url: URL,
  init: RequestInit,
  seconds: number,
): Promise<{ problem: string; isTemporary: boolean; retryAfter?: number } | null> {
  try {
    const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
    const { ok, status, headers, body } = await fetchAs(env, url, {
      ...init,
      method: 'POST',
      redirect: 'manual',
      signal,
    });
    await body?.cancel();
    if (ok) return null;
    const isTemporary = status >= 500 || status === 429 || status === 408;
    return { problem: `it answered HTTP ${status}`, isTemporary, retryAfter: Number(headers.get('retry-after')) };
  } catch (error) {
    // After a timeout the notice may have arrived, and another try would show it twice.
    if ((error as Error).name === 'TimeoutError')
      return { problem: `no answer came in ${seconds} s`, isTemporary: false };
    const code = (error as { cause?: { code?: string } }).cause?.code;
    const why = code === undefined || code === PROXY_FAILED ? causeOf(error).replaceAll(url.href, '…') : code;
    return {
      problem: `it could not be reached (${why})`,
      isTemporary: true,
    };
  }
}
