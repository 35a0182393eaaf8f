// Reads the project's history: every run found in the home, in the records, on the base branch or on a story's branch.
import { join } from 'node:path';
import { readJsonIfExists, writeText } from '../../platform/files/files.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { looseSettings } from '../../project/config/loose.js';
import type { Config } from '../../project/config/schema.js';
import { eachOnce, sampleOf, type Sample } from './sample.js';
import { branchSources, checkoutSources, localSources, readSources, reportsAt, type Source } from './sources.js';

/** The part of the CLI's `Place` that reading the history needs. */
export interface HistoryPlace {
  home: { dir: string };
  project: Project;
  /** The name of the project's folders in the home. */
  key: string;
  runsDir: string;
}

export type HistorySettings = Pick<Config, 'history_dir' | 'branch_prefix' | 'base_branch'>;

export interface History {
  /** Returns each run once, oldest first. */
  runs: { sample: Sample; source: Source }[];
  /** The reports on the base branch, even where a later copy of the same run exists elsewhere. */
  merged: Sample[];
  /** How many files are damaged, or were written by a newer version. */
  unreadable: number;
}

/** Saves parsing a file twice, and can be deleted at any time. Null stands for a file that gave no sample. */
interface Cache {
  format: 1;
  samples: (Sample | null)[];
  /** Maps a source's key to an index in `samples`. */
  sources: Record<string, number>;
}

async function readCache(file: string): Promise<Map<string, Sample | null>> {
  try {
    const { format, samples, sources } = (await readJsonIfExists<Cache>(file)) as Cache;
    const entries = Object.entries(sources).map(([key, at]) => [key, samples[at]] as [string, Sample | null]);
    return new Map(format === 1 ? entries.filter(([, sample]) => sample !== undefined) : []);
  } catch {
    return new Map();
  }
}

async function writeCache(file: string, known: [string, Sample | null][]): Promise<void> {
  const places = new Map<string, number>();
  const sources = known.map(([key, sample]) => {
    const text = JSON.stringify(sample);
    if (!places.has(text)) places.set(text, places.size);
    return [key, places.get(text)];
  });
  const text = `{"format":1,"samples":[${[...places.keys()].join()}],"sources":${JSON.stringify(Object.fromEntries(sources))}}`;
  await writeText(file, text, { mode: 0o600, fsync: false }).catch(() => {});
}

export async function settingsOf(project: Project): Promise<HistorySettings> {
  const own = await looseSettings(project, ['history_dir', 'branch_prefix', 'base_branch']);
  return { history_dir: '.harness/history', branch_prefix: 'story/', ...own };
}

/** Skips whatever is missing or damaged, even the config. Pass `base` to save looking up the base branch. */
export async function readHistory(place: HistoryPlace, settings?: HistorySettings, base?: string): Promise<History> {
  const { home, project, key, runsDir } = place;
  const { history_dir, branch_prefix, base_branch } = settings ?? (await settingsOf(project));
  const cacheFile = join(home.dir, 'history', `${key}.json`);
  const onBase = async (): Promise<Source[]> => {
    const commit = base ?? (await resolveBase(project.top, base_branch)).commit;
    return [...(await reportsAt(project, commit, history_dir)).values()];
  };
  const [known, merged, onBranches] = await Promise.all([
    readCache(cacheFile),
    onBase().catch(() => []),
    branchSources(project, history_dir, branch_prefix).catch(() => []),
  ]);
  const local = localSources(join(home.dir, 'runs', key), runsDir);
  const sources = [...local, ...merged, ...checkoutSources(project, history_dir), ...onBranches];

  const unknown = sources.filter((source) => !known.has(source.key));
  const read = await readSources(project, unknown, (text) => sampleOf(text) ?? null);
  for (const [found, sample] of read) known.set(found, sample);
  const found = sources.filter((source) => known.has(source.key));
  const entries = found.map((source): [string, Sample | null] => [source.key, known.get(source.key) ?? null]);
  if (read.size > 0) await writeCache(cacheFile, entries);

  const copies = found.flatMap((source) => {
    const sample = known.get(source.key);
    return sample ? { sample, source } : [];
  });
  return {
    runs: eachOnce(copies),
    merged: merged.flatMap((source) => known.get(source.key) ?? []),
    unreadable: found.length - copies.length,
  };
}

/** Each run once, oldest first. */
export const readSamples = async (place: HistoryPlace): Promise<Sample[]> =>
  (await readHistory(place)).runs.map(({ sample }) => sample);
