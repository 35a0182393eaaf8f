import { join } from 'node:path';
import type { RunState } from '../core/run/state.js';
import { listFolder, readWithin } from '../host/files.js';

const NAME = /^sprint-\d+\/screenshot-\d+-\d+\.png$/;
const PNG = Buffer.from('89504e470d0a1a0a', 'hex');

/** What the checks of one attempt saw, in their order. */
export async function screenshotsOf({ where }: RunState, sprint: number, attempt: number): Promise<string[]> {
  const files = await listFolder(join(where.record, 'sprints', `sprint-${sprint}`));
  return files
    .filter((file) => file.startsWith(`screenshot-${attempt}-`))
    .map((file) => `sprint-${sprint}/${file}`)
    .filter((name) => NAME.test(name))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

export async function readScreenshot({ where }: RunState, name: string): Promise<Buffer | undefined> {
  const image = NAME.test(name) ? await readWithin(where.record, join(where.record, 'sprints', name)) : undefined;
  // A hard link cannot be told from a file, so the content has to be a picture too.
  return image?.subarray(0, PNG.length).equals(PNG) ? image : undefined;
}
