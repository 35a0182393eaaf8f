// `node beside-app.js ORDER_FILE COMMAND...` runs a command while the app is up, and ends as that command does.
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../platform/errors.js';
import { startApp } from './app.js';
import type { AppInput } from './job-files.js';

const [file = '', program = '', ...args] = process.argv.slice(2);

function fail(error: unknown): never {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exit(1);
}

const order = JSON.parse(readFileSync(file, 'utf8')) as AppInput;
for (const command of order.before) spawnSync('/bin/sh', ['-c', command], { cwd: order.cwd, stdio: 'ignore' });
const url = await startApp(order).catch(fail);
const child = spawn(program, args, { env: { ...process.env, STORYRUN_APP_URL: url }, stdio: 'inherit' });
// An agent that is asked to stop saves its conversation, so it has to hear of it, and be waited for.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
child.on('error', fail).on('exit', (code, signal) => {
  // A driver tells a killed agent from one that failed.
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(code ?? 1);
});
