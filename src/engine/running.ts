import type { Home } from '../platform/home.js';
import { holderOf, sameProcess } from './claims.js';
import type { Progress } from './progress.js';
import { readRecord, targetOf } from './records.js';

export interface Engine {
  address: string;
  namespace: string;
  /** Null for a cluster whose web UI is not known. */
  uiUrl: string | null;
  /** Null on a cluster. */
  serverPid: number | null;
  workerPid: number;
  /** The keeper restarts a dead server or worker. If this is null, `ensureEngine` starts a new keeper. */
  keeperPid: number | null;
  /** The worker's version of storyrun. */
  version: string;
  /** The digest of its workflow code. */
  rules: string;
}

export interface EngineOptions {
  /** Default: this process's. */
  env?: NodeJS.ProcessEnv;
  /** Default: stderr. */
  progress?: Progress;
}

/** Null unless the worker, and the server if it is ours, are alive. Reads files and starts nothing. */
export function runningEngine(home: Home): Engine | null {
  const target = targetOf(home);
  const worker = readRecord(home, 'worker');
  if (!target || !worker || !sameProcess(holderOf(home, 'worker'), worker.process)) return null;
  const server = holderOf(home, 'server');
  if (target.embedded && !server) return null;
  return {
    address: target.address,
    namespace: target.namespace,
    uiUrl: target.uiUrl,
    serverPid: server?.pid ?? null,
    workerPid: worker.process.pid,
    keeperPid: holderOf(home, 'keeper')?.pid ?? null,
    version: worker.build.version,
    rules: worker.build.workflows,
  };
}

export function workflowUrl(engine: Pick<Engine, 'uiUrl' | 'namespace'> | null, workflowId: string): string | null {
  if (!engine?.uiUrl) return null;
  return `${engine.uiUrl}/namespaces/${encodeURIComponent(engine.namespace)}/workflows/${encodeURIComponent(workflowId)}`;
}
