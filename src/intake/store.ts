// The issues that intake has taken, in the home.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Request } from '../planning/prompt.js';
import { createJson, listFolder, writeJson } from '../platform/files/files.js';
import { readStored, unlessDamaged } from '../platform/files/stored.js';
import type { ProjectFolders } from '../run/handle/locate.js';

export interface Taken {
  format: 1;
  number: number;
  label: string;
  /** Who gave it the label, and its text as that person saw it. */
  by: string;
  request: Request;
  isAnnounced?: boolean;
  /** In the order in which they are built. */
  stories?: string[];
  /** Its result has been posted. */
  isDone?: boolean;
}

const OWNER_ONLY = { mode: 0o600 };
const folderOf = ({ home, key }: ProjectFolders): string => join(home.dir, 'intake', key);

export const saveTaken = (place: ProjectFolders, taken: Taken): Promise<void> =>
  writeJson(join(folderOf(place), `${taken.number}.json`), taken, OWNER_ONLY);

/** An issue whose file is damaged is taken again, which finds its draft, its story and its comments. */
export async function readTaken(place: ProjectFolders): Promise<Map<number, Taken>> {
  const all = new Map<number, Taken>();
  for (const name of (await listFolder(folderOf(place))).filter((one) => /^\d+\.json$/.test(one))) {
    const taken = await unlessDamaged(readStored<Taken>(join(folderOf(place), name)));
    if (taken) all.set(taken.number, taken);
  }
  return all;
}

/** What the marks in this project's comments on issues are made with. */
export async function secretOf(place: ProjectFolders): Promise<string> {
  const file = join(folderOf(place), 'marks.json');
  await createJson(file, { format: 1, secret: randomBytes(16).toString('hex') }, OWNER_ONLY);
  return (await readStored<{ secret: string }>(file))?.secret ?? '';
}
