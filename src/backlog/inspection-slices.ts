import { posix } from 'node:path';
import { groupBy } from '../platform/lists.js';
import { bullets, code, section } from '../platform/markdown/compose.js';
import { plural } from '../platform/text.js';
import type { TaskRun } from '../project/plan/plan.js';
import { areaOf } from './brief.js';

export interface SizedFile {
  path: string;
  bytes: number;
}

/** About 50,000 tokens, which leaves a turn room to follow up what it reads. */
export const SLICE_BYTES = 200_000;

/**
 * Splits files into slices that one turn can read with care. A folder is split only if it is too large for one slice.
 */
export function slicesOf(files: SizedFile[], mostFiles: number): string[][] {
  const fits = (some: SizedFile[]): boolean =>
    some.length <= mostFiles && some.reduce((sum, { bytes }) => sum + bytes, 0) <= SLICE_BYTES;
  const folders = groupBy(files, ({ path }) => posix.dirname(path));

  const slices: SizedFile[][] = [];
  for (const name of [...folders.keys()].sort()) {
    const folder = folders.get(name) ?? [];
    for (const part of fits(folder) ? [folder] : folder.map((file) => [file])) {
      const last = slices.at(-1);
      if (last && fits([...last, ...part])) last.push(...part);
      else slices.push(part);
    }
  }
  return slices.map((slice) => slice.map(({ path }) => path));
}

export function inspectionTasks(slices: string[][], stage: string): TaskRun['tasks'] {
  return slices.map((paths, at) => ({
    stage,
    title: `slice ${at + 1} of ${slices.length} (${paths.length === 1 ? paths[0] : `${plural(paths.length, 'file')} in ${areaOf(paths)}/`})`,
    paths,
    text: section(
      '## What to read',
      bullets(paths.map(code)),
      slices.length > 1 &&
        `This is slice ${at + 1} of ${slices.length}. Other turns read the rest, so open another file only to follow up a suspicion about these.`,
    ),
  }));
}
