// `node beside-app.js INPUT_FILE COMMAND...` runs a command while the app is up, and ends as that command does.
import { spawn, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../platform/errors.js';
import { startApp } from './start-app.js';
import type { AppInput } from './job-files.js';

const [file = '', program = '', ...args] = process.argv.slice(2);

function fail(error: unknown): never {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exit(1);
}

const input = JSON.parse(readFileSync(file, 'utf8')) as AppInput;
for (const command of input.before) spawnSync('/bin/sh', ['-c', command], { cwd: input.cwd, stdio: 'ignore' });
const url = await startApp(input).catch(fail);
const child = spawn(program, args, { env: { ...process.env, STORYRUN_APP_URL: url }, stdio: 'inherit' });
// An agent saves its conversation when it is asked to stop, so the signal is passed on and its exit is awaited.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
child.on('error', fail).on('exit', (code, signal) => {
  // This process ends by the same signal, because a driver treats a killed agent differently from one that failed.
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(code ?? 1);
});
