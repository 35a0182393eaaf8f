// The embedded server's database. Runs live in files of their own, so a new database loses only Temporal's history.
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, mkdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, orIfMissing } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import { log } from './logs.js';
import { enginePath, type ServerRecord } from './records.js';

const DATABASE = 'temporal.db';
const FILES = [DATABASE, `${DATABASE}-wal`, `${DATABASE}-shm`, `${DATABASE}-journal`];
const KEPT_BACKUPS = 5;

/** What the server logs about a file that it will never be able to use. */
export const UNUSABLE_DATABASE =
  /file is not a database \(26\)|disk image is malformed.*\(11\)|^Error: failed starting server.*no such (table|column)/m;

export const databasePath = (home: Home): string => enginePath(home, DATABASE);

export async function hasDatabase(home: Home): Promise<boolean> {
  return ((await orIfMissing(stat(databasePath(home)), null))?.size ?? 0) > 0;
}

async function backUp(
  home: Home,
  label: string,
  transfer: (from: string, to: string) => Promise<void>,
): Promise<string> {
  const backups = enginePath(home, 'backups');
  const partial = enginePath(home, 'backup.partial');
  const folder = join(backups, `${new Date().toISOString().replaceAll(':', '')}-${label}`);
  await rm(partial, { recursive: true, force: true });
  await mkdir(partial);
  await mkdir(backups, { recursive: true });
  for (const file of FILES) await orIfMissing(transfer(enginePath(home, file), join(partial, file)), null);
  await rename(partial, folder);
  const sameKind = (await listFolder(backups)).filter((name) => name.endsWith('-damaged') === (label === 'damaged'));
  for (const old of sameKind.slice(0, -KEPT_BACKUPS)) await rm(join(backups, old), { recursive: true });
  return folder;
}

/** The server must be down. */
export async function setDatabaseAside(home: Home): Promise<void> {
  log(`The database cannot be used, and is set aside in ${await backUp(home, 'damaged', rename)}.`);
}

/** Makes it safe for a server of `version` to open the database, and gives the database's id. */
export async function prepareDatabase(home: Home, version: string, last: ServerRecord | undefined): Promise<string> {
  if (!(await hasDatabase(home))) {
    // The server creates its tables only in a file that does not exist, and would apply an old journal to it.
    for (const file of FILES) await rm(enginePath(home, file), { force: true });
    return randomUUID();
  }
  if (last?.version !== version) {
    const copy = (from: string, to: string): Promise<void> => copyFile(from, to, constants.COPYFILE_FICLONE);
    const folder = await backUp(home, `server-${last?.version ?? 'unknown'}`, copy);
    log(`Backed the database up in ${folder} before server ${version} opens it.`);
  }
  return last?.database ?? randomUUID();
}
