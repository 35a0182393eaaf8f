import { join, relative } from 'node:path';
import { listFolder, readWithin } from '../platform/files/files.js';
import { turnRecordDir, type LogEntry } from '../run/folder/record.js';
import type { RunState } from '../run/state/state.js';
import type { Screenshot } from './api.js';

const PATH = /^(screenshots|sprints\/sprint-\d+|turns\/\d+-[\w-]+\/outputs)\/\w[\w.-]*\.png$/;
const PNG = Buffer.from('89504e470d0a1a0a', 'hex');

async function picturesIn(record: string, folder: string): Promise<string[]> {
  const paths = (await listFolder(folder)).map((name) => relative(record, join(folder, name)));
  return paths.filter((path) => PATH.test(path)).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** Returns a sprint's step ids. A turn does not name its sprint, so this goes by the order of events. */
function stepsOf(sprint: number, entries: LogEntry[]): Set<number | undefined> {
  let isIn = false;
  const own = entries.filter(({ event, message }) => {
    if (event === 'sprint-started') isIn = message.startsWith(`Sprint ${sprint}:`);
    return isIn;
  });
  return new Set(own.map(({ step }) => step));
}

/** Returns the screenshots of one attempt: first those of its browser checks, then those of its judges. */
export async function screenshotsOf(
  { where: { record }, turns }: RunState,
  entries: LogEntry[],
  { sprint, attempt }: { sprint: number; attempt: number },
): Promise<Screenshot[]> {
  const checked = (await picturesIn(record, join(record, 'sprints', `sprint-${sprint}`)))
    .filter((path) => path.includes(`/screenshot-${attempt}-`))
    .map((path, at) => ({ path, caption: `browser check ${at + 1}` }));
  const steps = stepsOf(sprint, entries);
  const judged = turns
    .filter((turn) => turn.attempt === attempt && steps.has(turn.step))
    .map(async ({ step, stage }) => {
      const paths = await picturesIn(record, join(turnRecordDir(record, step, stage), 'outputs'));
      return paths.map((path) => ({ path, caption: `${stage}: ${path.split('/').at(-1)}` }));
    });
  return [checked, ...(await Promise.all(judged))].flat();
}

export async function readScreenshot({ where }: RunState, path: string): Promise<Buffer | undefined> {
  const image = PATH.test(path) ? await readWithin(where.record, join(where.record, path)) : undefined;
  // A hard link cannot be told from a file, so the content has to be a picture too.
  return image?.subarray(0, PNG.length).equals(PNG) ? image : undefined;
}
