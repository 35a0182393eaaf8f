import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { UserError, messageOf } from '../platform/errors.js';
import { exists, writeText } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import { packagePath } from '../platform/package.js';
import { digestOf } from '../platform/text.js';
import { entryPoint } from './background.js';
import { ensureEngine, stopEngine } from './engine.js';
import { logPath } from './logs.js';
import { readRecord, removeRecord, writeRecord } from './records.js';
import { launchdService, systemdService, type ManagerCall, type ServiceDefinition } from './service-managers.js';
import { anyPartRuns } from './settings.js';

const RETRY_MS = 250;

function definitionFor(home: Home): ServiceDefinition {
  const id = digestOf(home.dir).slice(0, 8);
  const keeper = entryPoint(packagePath('.'), 'keeper');
  const define = process.platform === 'darwin' ? launchdService : systemdService;
  return define({ id, command: [process.execPath, keeper, home.dir], log: logPath(home, 'keeper') }, process.env);
}

async function callManager(calls: ManagerCall[]): Promise<void> {
  for (const { command, mayFail, patienceMs = 0 } of calls) {
    const [program, ...args] = command;
    const call = () => execa(program, args, { reject: false, timeout: 60_000 });
    const deadline = Date.now() + patienceMs;
    let result = await call();
    while (result.exitCode && Date.now() < deadline) result = await sleep(RETRY_MS).then(call);
    if (!result.failed || mayFail) continue;
    const why = result.code === 'ENOENT' ? `${program} is not installed.` : result.stderr || result.shortMessage;
    throw new Error(`\`${command.join(' ')}\` failed: ${why}`);
  }
}

/** Writes the service's file and starts it. If that fails, a service that was there before stays installed. */
export async function activateService(home: Home, service: ServiceDefinition): Promise<void> {
  const wasInstalled = await exists(service.file);
  await writeRecord(home, 'service', { file: service.file });
  try {
    await writeText(service.file, service.text, { mode: 0o644 });
    await callManager(service.start);
  } catch (cause) {
    if (!wasInstalled) await removeService(home, service, service.file);
    const next = wasInstalled
      ? 'The service stays installed, and starts at your next login. Try again to start it now.'
      : 'No service is installed. Without a service manager, have `storyrun up` run at boot, as with @reboot in cron.';
    throw new UserError(messageOf(cause), { next, cause });
  }
}

async function removeService(home: Home, service: ServiceDefinition, file: string): Promise<void> {
  await callManager(service.stop);
  await rm(file, { force: true });
  await removeRecord(home, 'service');
}

/** The unit holds no settings or keys: its keeper reads them from the home. */
export async function installService(home: Home): Promise<ServiceDefinition> {
  if (/\p{Cc}/u.test(home.dir)) {
    throw new UserError("The home's path has a control character, which a service's file cannot hold.", {
      next: 'Set STORYRUN_HOME to another folder.',
    });
  }
  const service = definitionFor(home);
  await ensureEngine(home);
  await activateService(home, service).catch(async (error: unknown) => {
    // The keeper may have gone with the old service.
    await ensureEngine(home);
    throw error;
  });
  return service;
}

/** Gives the file that it removed. A running engine goes on. */
export async function uninstallService(home: Home): Promise<string | undefined> {
  const service = definitionFor(home);
  const file = readRecord(home, 'service')?.file ?? service.file;
  const installed = await exists(file);
  await removeService(home, service, file);
  // The keeper went with the service, and settings are no longer kept while the engine is down.
  await (anyPartRuns(home) ? ensureEngine(home) : stopEngine(home));
  return installed ? file : undefined;
}
