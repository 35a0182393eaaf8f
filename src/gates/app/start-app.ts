import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTail } from '../../platform/files/files.js';
import { LOOPBACK, probePort } from '../../platform/network/ports.js';
import type { AppInput } from './job-files.js';

const READY_SECONDS = 60;
const POLL_MS = 100;
const ANSWER_MS = 5000;

async function answers(url: string): Promise<boolean> {
  const reply = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => undefined);
  await reply?.body?.cancel();
  return reply !== undefined && ![502, 503, 504].includes(reply.status);
}

/** Starts the app on a free port, and gives its address once it answers. It ends with the job that this runs in. */
export async function startApp({ app, cwd, log }: Pick<AppInput, 'app' | 'cwd' | 'log'>): Promise<string> {
  const port = await probePort();
  const url = `http://${LOOPBACK}:${port}`;
  const output = openSync(log, 'w');
  const env = { ...process.env, PORT: String(port), HOST: LOOPBACK };
  const child = spawn('/bin/sh', ['-c', app.command], { cwd, env, stdio: ['ignore', output, output] });
  child.unref();

  const seconds = app.ready_seconds ?? READY_SECONDS;
  // Exit 0 may be a launcher that has left the app running.
  const hasFailed = (): boolean => Boolean(child.exitCode ?? child.signalCode);
  for (
    const deadline = performance.now() + seconds * 1000;
    performance.now() < deadline && !hasFailed();
    await sleep(POLL_MS)
  ) {
    if (await answers(url + (app.ready_path ?? '/'))) return url;
  }
  const what = hasFailed()
    ? `ended (${child.exitCode ?? child.signalCode})`
    : `did not answer on $PORT in ${seconds} s`;
  throw new Error(`The app ${what}. Its command: ${app.command}\n${await readTail(log, 2000)}`.trim());
}
