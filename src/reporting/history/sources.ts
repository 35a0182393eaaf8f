// Lists the files and git objects that describe a project's past runs. Listing does not read them, so that a cache can
// skip the known ones.
import { readdirSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { Git } from '../../platform/git/command.js';
import { prefixOf, toRepositoryPath } from '../../platform/git/workspace/layout.js';
import type { Project } from '../../platform/git/types.js';

/** A run's state or report. `key` changes whenever its content does. */
export type Source = { key: string } & ({ file: string } | { object: string });

function foldersIn(dir: string): string[] {
  try {
    return readdirSync(dir).filter((name) => !name.startsWith('.'));
  } catch {
    return [];
  }
}

function fileSource(file: string): Source | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? { key: `${stats.ino}:${stats.size}:${stats.ctimeMs}`, file } : undefined;
  } catch {
    return undefined;
  }
}

/** Prefers each run's state in the home, and falls back to the run's record in the project. */
export function localSources(homeRuns: string, runsDir: string): Source[] {
  return [...new Set([...foldersIn(homeRuns), ...foldersIn(runsDir)])].flatMap(
    (id) =>
      fileSource(join(homeRuns, id, 'state.json')) ??
      fileSource(join(runsDir, id, 'state.json')) ??
      fileSource(join(runsDir, id, 'report.json')) ??
      [],
  );
}

export function checkoutSources({ root }: Project, historyDir: string): Source[] {
  const dir = resolve(root, historyDir);
  return foldersIn(dir).flatMap((id) => fileSource(join(dir, id, 'report.json')) ?? []);
}

/** Returns the reports in a commit. The key is the report's folder, relative to the top of the repository. */
export async function reportsAt(project: Project, commit: string, historyDir: string): Promise<Map<string, Source>> {
  const dir = toRepositoryPath(prefixOf(project), historyDir);
  const args = ['ls-tree', '-r', '-z', '--full-tree', commit, '--', `${dir}/`];
  const reports = new Map<string, Source>();
  for (const record of (await Git.at(project.top).ask(args))?.split('\0') ?? []) {
    const [, object, folder] = /^100\d+ blob (\w+)\t(.*)\/report\.json$/s.exec(record) ?? [];
    if (object && folder && posix.dirname(folder) === dir) reports.set(folder, { key: object, object });
  }
  return reports;
}

/** Finds each story's own report on its branch, whether local or remote. */
export async function branchSources(project: Project, historyDir: string, branchPrefix: string): Promise<Source[]> {
  const dir = toRepositoryPath(prefixOf(project), historyDir);
  const args = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes'];
  return ((await Git.at(project.top).ask(args))?.split('\n') ?? []).flatMap((line) => {
    const [, tip, branch] = /^(\w+) refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(line) ?? [];
    if (!branch?.startsWith(branchPrefix) || dir.includes('\n')) return [];
    const object = `${tip}:${dir}/${branch.slice(branchPrefix.length)}/report.json`;
    return { key: object, object };
  });
}

/** How many objects one git process reads. This keeps the processes few and the memory small. */
const AT_ONCE = 250;

async function readObjects(top: string, objects: string[]): Promise<(string | undefined)[]> {
  if (objects.length === 0) return [];
  const output = await Git.at(top).bytes(['cat-file', '--batch'], { input: `${objects.join('\n')}\n` });
  let at = 0;
  return objects.map(() => {
    const end = output.indexOf('\n', at);
    const [, size] = /^\w+ \w+ (\d+)$/.exec(output.toString('utf8', at, end)) ?? [];
    at = end + 1;
    if (size === undefined) return undefined;
    at += Number(size) + 1;
    return output.toString('utf8', end + 1, at - 1);
  });
}

/** Parses each source, and returns the results by key. A source that is missing or unreadable is left out. */
export async function readSources<T>(
  { top }: Project,
  sources: Source[],
  parse: (text: string) => T,
): Promise<Map<string, T>> {
  const read = new Map<string, T>();
  const keep = ({ key }: Source, text: string | undefined): unknown => text !== undefined && read.set(key, parse(text));
  for (const source of sources)
    if ('file' in source) keep(source, await readFile(source.file, 'utf8').catch(() => undefined));
  const inGit = sources.filter((source) => 'object' in source);
  for (let from = 0; from < inGit.length; from += AT_ONCE) {
    const some = inGit.slice(from, from + AT_ONCE);
    const texts = await readObjects(
      top,
      some.map(({ object }) => object),
    );
    some.forEach((source, at) => keep(source, texts[at]));
  }
  return read;
}
