// The keeper is the process that keeps a home's server and worker running as its settings say. Neither dies with it,
// and a new keeper adopts those that it finds.
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { isListening } from '../platform/network/ports.js';
import { identify } from '../platform/processes/processes.js';
import { startScript, stopProcess } from './background.js';
import { claim, holderOf, sameProcess } from './claims.js';
import { UNUSABLE_DATABASE, hasDatabase, setDatabaseAside } from './database.js';
import { PARTS, log, logPath, logSince, logSize, trimLog } from './logs.js';
import { MAX_BACKOFF_MS, StartAttempts } from './part-starts.js';
import { readRecord, targetOf, type ServerBinary, type Settings } from './records.js';
import { startServer } from './server.js';

const STARTING_TICK_MS = 50;
const TICK_MS = 500;

async function startWorker(home: Home, settings: Settings): Promise<ChildProcess> {
  const child = await startScript(home, 'worker', settings);
  // It would claim the role itself, but `down` has to find it before it has loaded.
  const identity = identify(child.pid!);
  if (identity) claim(home, 'worker', identity);
  return child;
}

class Keeper {
  private readonly server: StartAttempts;
  private readonly worker: StartAttempts;
  private serverLogRead: number;

  constructor(private readonly home: Home) {
    this.server = new StartAttempts(home, 'server');
    this.worker = new StartAttempts(home, 'worker');
    this.serverLogRead = logSize(logPath(home, 'server'));
  }

  async run(): Promise<void> {
    for (let settings; (settings = readRecord(this.home, 'settings'));) {
      try {
        for (const part of PARTS) trimLog(logPath(this.home, part));
        if (settings.temporal.binary) await this.keepServer(settings.temporal.binary);
        else await stopProcess(holderOf(this.home, 'server'));
        await this.keepWorker(settings);
      } catch (error) {
        log(messageOf(error));
        await sleep(MAX_BACKOFF_MS);
      }
      await sleep(this.server.pending || this.worker.pending ? STARTING_TICK_MS : TICK_MS);
    }
    log('The settings are gone, so the engine stops.');
    await stopProcess(holderOf(this.home, 'worker') ?? this.worker.last);
    await stopProcess(holderOf(this.home, 'server') ?? this.server.last);
  }

  private serverSaysDatabaseIsUnusable(): boolean {
    const path = logPath(this.home, 'server');
    const from = this.serverLogRead;
    this.serverLogRead = logSize(path);
    return UNUSABLE_DATABASE.test(logSince(path, from));
  }

  private async keepServer(binary: ServerBinary): Promise<void> {
    const { home } = this;
    const running = holderOf(home, 'server');
    this.server.last = running ?? this.server.last;
    if (this.serverSaysDatabaseIsUnusable()) {
      await stopProcess(running);
      await setDatabaseAside(home);
      this.serverLogRead = logSize(logPath(home, 'server'));
      return this.server.reset();
    }
    if (!running) return this.server.attempt(() => startServer(home, binary));

    const record = readRecord(home, 'server');
    if (record && (await hasDatabase(home))) {
      if (this.server.pending && (await isListening(record.uiPort))) await this.server.succeeded();
    } else if (!this.server.pending) {
      log('The database or its record is gone, so the server starts again.');
      await stopProcess(running);
    }
  }

  private async keepWorker(settings: Settings): Promise<void> {
    const { home } = this;
    const running = holderOf(home, 'worker');
    this.worker.last = running ?? this.worker.last;
    if (holderOf(home, 'foreground')) return this.worker.reset();
    const target = targetOf(home, settings);
    if (!target || (target.embedded && !holderOf(home, 'server'))) return;
    if (!running) return this.worker.attempt(() => startWorker(home, settings));

    const record = readRecord(home, 'worker');
    if (!record || !sameProcess(record.process, running)) return;
    await this.worker.succeeded();
    if (record.target === target.key) return;
    log(`Replacing the worker (pid ${running.pid}, version ${record.build.version}).`);
    await stopProcess(running);
  }
}

/** Takes over from any other keeper, and returns when the home's settings are gone. */
export async function runKeeper(home: Home): Promise<void> {
  while (!claim(home, 'keeper')) await stopProcess(holderOf(home, 'keeper'));
  log(`Keeping the engine (pid ${process.pid}).`);
  await new Keeper(home).run();
}
