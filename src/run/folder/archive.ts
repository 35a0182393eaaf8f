import { cp, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { listFolder } from '../../platform/files/files.js';

function freeName(id: string, taken: string[]): string {
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? id : `${id}.${copy}`;
    if (!taken.includes(name)) return name;
  }
}

/** The copy gets its final name only once it is complete. */
export async function copyRecord(record: string, archives: string, id: string): Promise<string> {
  await mkdir(archives, { recursive: true });
  const draft = await mkdtemp(join(archives, '.draft-'));
  try {
    const filter = (path: string): boolean => !basename(path).startsWith('live.json');
    await cp(record, join(draft, id), { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter });
    const target = join(archives, freeName(id, await listFolder(archives)));
    await rename(join(draft, id), target);
    return target;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
