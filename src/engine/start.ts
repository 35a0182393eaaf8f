import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { isListening } from '../platform/network/ports.js';
import { waitUntil } from '../platform/processes/wait-until.js';
import { hasExited, startScript } from './background.js';
import { holderOf, whileHolding } from './claims.js';
import { logPath, logSince, logSize } from './logs.js';
import { progressOn, type Progress } from './progress.js';
import { readRecord, removeRecord, targetOf, writeRecord, type Settings } from './records.js';
import { runningEngine, type Engine, type EngineOptions } from './running.js';
import { anyPartRuns, wantedSettings } from './settings.js';
import { stopParts } from './stop.js';

// The time limit is counted in polls, so that time which the machine spends asleep does not count.
const POLL_MS = 40;
const START_MS = 120_000;

async function startKeeper(home: Home, settings: Settings): Promise<void> {
  const path = logPath(home, 'keeper');
  const offset = logSize(path);
  const keeper = await startScript(home, 'keeper', settings);
  await waitUntil(START_MS, () => hasExited(keeper) || holderOf(home, 'keeper')?.pid === keeper.pid);
  if (!keeper.exitCode) return;
  throw new UserError(`The engine's keeper did not start: ${logSince(path, offset).trim().slice(-1500)}`, {
    next: `Its log is ${path}.`,
  });
}

/** Writes the settings and has a keeper act on them. The caller holds the `changes` claim. */
export async function applySettings(home: Home, env: NodeJS.ProcessEnv, progress: Progress): Promise<Settings> {
  const settings = await wantedSettings(home, env, progress);
  await removeRecord(home, 'trouble');
  await removeRecord(home, 'stopped');
  const changed = settings.revision !== readRecord(home, 'settings')?.revision;
  if (changed) await writeRecord(home, 'settings', settings);
  if (changed || !holderOf(home, 'keeper')) await startKeeper(home, settings);
  return settings;
}

async function readyEngine(home: Home): Promise<Engine | null> {
  const engine = runningEngine(home);
  if (!engine) return null;
  if (readRecord(home, 'worker')?.target !== targetOf(home)?.key && !holderOf(home, 'foreground')) return null;
  return engine.serverPid === null || (await isListening(Number(engine.address.split(':')[1]))) ? engine : null;
}

async function waitUntilReady(home: Home, settings: Settings): Promise<Engine> {
  for (let waited = 0; waited < START_MS; waited += POLL_MS) {
    const engine = await readyEngine(home);
    if (engine) return engine;
    const trouble = readRecord(home, 'trouble');
    if (trouble) {
      const check = settings.temporal.cluster ? 'Check the TEMPORAL_* variables or the profile, and the cluster. ' : '';
      throw new UserError(`The engine's ${trouble.part} does not start. ${trouble.message}`, {
        next: `${check}The log is ${logPath(home, trouble.part)}.`,
      });
    }
    if (!holderOf(home, 'keeper')) await startKeeper(home, settings);
    await sleep(POLL_MS);
  }
  throw new UserError(`The engine did not start within ${START_MS / 1000} seconds.`, {
    next: `Run \`storyrun down\` and try again. The logs are in ${home.dir}/logs.`,
  });
}

export function whileChanging<T>(home: Home, progress: Progress, work: () => Promise<T>): Promise<T> {
  return whileHolding(home, 'changes', work, ({ pid }) =>
    progress.say(`Waiting for another storyrun command (pid ${pid}) that is starting or stopping the engine.`),
  );
}

export function startEngine(home: Home, options: EngineOptions): Promise<Engine> {
  const { env = process.env, progress = progressOn(process.stderr) } = options;
  return whileChanging(home, progress, async () => {
    const wasDown = !anyPartRuns(home);
    try {
      const settings = await applySettings(home, env, progress);
      const engine = await waitUntilReady(home, settings);
      if (readRecord(home, 'worker')?.target !== targetOf(home)?.key && holderOf(home, 'foreground')) {
        progress.say(`The worker in the foreground (pid ${engine.workerPid}) is out of date. Start it again.`);
      }
      return engine;
    } catch (error) {
      // A keeper with bad settings would go on trying, and hold the next command to them.
      if (wasDown && anyPartRuns(home)) await stopParts(home);
      throw error;
    }
  });
}
