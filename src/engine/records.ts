// What the engine's processes tell each other, as owner-only files in the home's `engine/` folder.
import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError, hasCode } from '../platform/errors.js';
import { writeJson } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import type { Build } from '../platform/package.js';
import type { ProcessIdentity } from '../platform/processes/processes.js';

const FORMAT = 1;

export interface ServerBinary {
  path: string;
  /** The server's version, which is not that of the CLI around it. */
  version: string;
}

/** A Temporal service that someone else runs. Certificates and keys are in base64. */
export interface Cluster {
  address: string;
  namespace: string;
  uiUrl: string | null;
  apiKey?: string;
  metadata?: Record<string, string>;
  tls: false | { serverName?: string; ca?: string; cert?: string; key?: string };
}

/** What should be running. A command writes this, and the keeper starts or replaces processes to match. */
export interface Settings {
  /** New whenever the worker has to be replaced. */
  revision: string;
  build: Build;
  /** The installation that the worker runs from, and its Node. */
  root: string;
  node: string;
  env: Record<string, string>;
  temporal: { binary: ServerBinary; cluster?: undefined } | { cluster: Cluster; binary?: undefined };
  /** Where the worker serves its metrics: `IP:PORT`. */
  metrics?: string;
}

/** Outlives the server, so that links to the web UI stay good and the database's version is known. */
export interface ServerRecord {
  port: number;
  uiPort: number;
  version: string;
  /** New with each new database. */
  database: string;
}

/** Written once the worker is connected. */
interface WorkerRecord {
  process: ProcessIdentity;
  /** See `Target`. */
  target: string;
  build: Build;
}

interface Records {
  settings: Settings;
  server: ServerRecord;
  worker: WorkerRecord;
  /** Why a part does not start. */
  trouble: { part: 'server' | 'worker'; message: string };
  /** Present while the engine is set to start at login. */
  service: { file: string };
  /** Present from `storyrun down` until the engine is next started. */
  stopped: { at: number };
}

export const enginePath = (home: Home, ...parts: string[]): string => join(home.dir, 'engine', ...parts);

/** A damaged record counts as missing: each can be made again. */
export function readRecord<Name extends keyof Records>(home: Home, name: Name): Records[Name] | undefined {
  try {
    const record = JSON.parse(readFileSync(enginePath(home, `${name}.json`), 'utf8')) as { format?: number } | null;
    if ((record?.format ?? 0) > FORMAT) {
      throw new UserError(`The engine in ${home.dir} was set up by a newer storyrun.`, {
        next: 'Upgrade this one, or set STORYRUN_HOME to another folder.',
      });
    }
    return record?.format === FORMAT ? (record as unknown as Records[Name]) : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function writeRecord<Name extends keyof Records>(home: Home, name: Name, value: Records[Name]): Promise<void> {
  return writeJson(enginePath(home, `${name}.json`), { format: FORMAT, ...value }, { mode: 0o600 });
}

export const removeRecord = (home: Home, name: keyof Records): Promise<void> =>
  rm(enginePath(home, `${name}.json`), { force: true });

/** Where a worker should be connected. A worker with another `key` is out of date. */
export interface Target extends Cluster {
  key: string;
  embedded: boolean;
}

/** Undefined until the embedded server has its ports. */
export function targetOf(home: Home, settings = readRecord(home, 'settings')): Target | undefined {
  if (!settings) return undefined;
  if (settings.temporal.cluster) return { ...settings.temporal.cluster, key: settings.revision, embedded: false };
  const server = readRecord(home, 'server');
  if (!server) return undefined;
  return {
    address: `127.0.0.1:${server.port}`,
    namespace: 'default',
    uiUrl: `http://127.0.0.1:${server.uiPort}`,
    tls: false,
    key: [settings.revision, server.port, server.database].join(' '),
    embedded: true,
  };
}
