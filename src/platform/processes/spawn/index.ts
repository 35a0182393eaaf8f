// Node starts a program by forking itself, and stands still meanwhile: 8 ms for the worker, and 1 ms for a bare Node.
// A story runs git some 200 times, so a large process has a small one do it.
import { fork, type ChildProcess } from 'node:child_process';
import { resolve } from 'node:path';
import { packagePath } from '../../package.js';
import { runHere, type Ended, type Invocation } from './program.js';

const LARGE_BYTES = 150 * 2 ** 20;
const IDLE_MS = 10_000;

class Spawner {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, { resolve(ended: Ended): void; reject(error: Error): void }>();
  private count = 0;
  private idle: NodeJS.Timeout | undefined;

  constructor() {
    this.child = fork(packagePath('dist/platform/processes/spawn/spawner-main.js'), {
      cwd: '/',
      env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.child.on('message', ({ id, ended }: { id: number; ended: Ended }) => this.answer(id, ended));
    this.child.on('disconnect', () => this.lose()).on('error', () => this.lose());
    this.child.unref();
  }

  get isThere(): boolean {
    return this.child.connected;
  }

  run(invocation: Invocation): Promise<Ended> {
    clearTimeout(this.idle);
    this.child.channel?.ref();
    return new Promise((resolve, reject) => {
      this.waiting.set(++this.count, { resolve, reject });
      this.child.send({ id: this.count, invocation });
    });
  }

  private answer(id: number, ended: Ended): void {
    this.waiting.get(id)?.resolve(ended);
    this.waiting.delete(id);
    if (this.waiting.size > 0) return;
    this.child.channel?.unref();
    this.idle = setTimeout(() => this.isThere && this.child.disconnect(), IDLE_MS).unref();
  }

  // This throws, so that a caller which reads a failed command as "no" does not take a dead spawner for that answer.
  private lose(): void {
    for (const { reject } of this.waiting.values()) reject(new Error('The process that runs git was ended.'));
    this.waiting.clear();
  }
}

let spawner: Spawner | undefined;

export function runProgram(invocation: Invocation): Promise<Ended> {
  if (!spawner?.isThere) {
    if (process.memoryUsage.rss() < LARGE_BYTES) return runHere(invocation);
    spawner = new Spawner();
  }
  const { cwd, file } = invocation;
  return spawner.run({ ...invocation, cwd: resolve(cwd), file: file && resolve(file) });
}
