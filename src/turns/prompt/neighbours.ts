// Chooses the unchanged files that a change is most likely to have made wrong.
import { posix } from 'node:path';
import { isCode, isJavaScript, isPython } from '../../gates/syntax/languages.js';
import type { Workspace } from '../../platform/git/types.js';
import { isManifest } from '../../project/manifests.js';
import { importerOf, searchTextsFor, stemOf } from './imported-files.js';

const NOT_FOR_READING = /\.(png|jpe?g|gif|ico|webp|pdf|zip|gz|jar|woff2?|ttf|wasm|snap|min\.js|map)$/i;
const HOUSEKEEPING = /^(\.|(LICEN[CS]E|COPYING|NOTICE)\b)/;
/** Bounds the files that are parsed, on each side of an import. */
const MAX_PARSED = 100;
/** A larger commit is a release or a reformatting, and says nothing of what belongs together. */
const MAX_COMMIT_FILES = 30;
/** Dozens of tests may import a changed file, and the suite already speaks for them. */
const MAX_TESTS_AND_DOCUMENTS = 5;
/** A shorter name is in too many files by chance. */
const MIN_NAME_LENGTH = 4;

/** Each reason, with its weight. History counts for each commit, so that it can outweigh an import. */
const WEIGHTS = {
  'imports a changed file': 3,
  'is imported by one': 2,
  'names one': 1,
  'has changed with one before': 1,
  'is in the same folder': 0,
};

export interface Neighbour {
  path: string;
  why: (keyof typeof WEIGHTS)[];
}

export const isWorthReading = (path: string): boolean =>
  !NOT_FOR_READING.test(path) && !(isManifest(path) && /lock|\.sum$/i.test(posix.basename(path)));

const hasReadableImports = (path: string): boolean => isJavaScript(path) || isPython(path);

/** Sorts the paths that begin most like a changed one first. */
function nearestFirst(paths: string[], changed: string[]): string[] {
  const sharedStart = (a: string, b: string): number => {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    return at;
  };
  const nearness = new Map(paths.map((path) => [path, Math.max(...changed.map((one) => sharedStart(path, one)))]));
  return paths.toSorted((a, b) => (nearness.get(b) ?? 0) - (nearness.get(a) ?? 0));
}

/** Ranks the neighbours of the `changed` paths in `tree`. `isSource` is false for tests and documents. */
export async function neighboursOf(
  workspace: Workspace,
  { base, tree }: { base: string; tree: string },
  changed: string[],
  isSource: (path: string) => boolean,
): Promise<Neighbour[]> {
  // Every change touches the README or the manifest, so their history would name every file.
  const sources = changed.filter(isSource);
  const subjects = (sources.length > 0 ? sources : changed).slice(0, MAX_PARSED);
  const code = subjects.filter(isCode);
  const tracked = await workspace.listFiles(tree);
  const isChanged = new Set(changed);
  const isCandidate = (path: string): boolean =>
    !isChanged.has(path) &&
    isWorthReading(path) &&
    !path.split('/').some((name) => name !== '..' && HOUSEKEEPING.test(name));
  const candidates = new Set(tracked.filter(isCandidate));

  const found = new Map<string, Neighbour['why']>();
  const add = (paths: string[], why: Neighbour['why'][number]): void => {
    for (const path of paths) if (candidates.has(path)) found.set(path, [...(found.get(path) ?? []), why]);
  };

  // The changed paths are added because a file may still import one that the change has deleted.
  const importsOf = importerOf(workspace, tree, [...tracked, ...changed]);
  const mentioning = async (texts: string[]): Promise<string[]> => {
    const paths = (await workspace.mentions(tree, texts)).map(({ path }) => path);
    return [...new Set(paths)].filter((path) => candidates.has(path) && isCode(path));
  };
  const parsed = code.filter(hasReadableImports);
  const mayImport = (await mentioning(parsed.flatMap(searchTextsFor))).filter(hasReadableImports);
  for (const path of nearestFirst(mayImport, parsed).slice(0, MAX_PARSED))
    if ((await importsOf(path)).some((imported) => parsed.includes(imported))) add([path], 'imports a changed file');
  const imported = new Set<string>();
  for (const path of parsed) for (const one of await importsOf(path)) imported.add(one);
  add([...imported], 'is imported by one');

  const unparsed = code.filter((path) => !hasReadableImports(path));
  add(await mentioning(unparsed.map(stemOf).filter(({ length }) => length >= MIN_NAME_LENGTH)), 'names one');
  for (const commit of await workspace.commitsTouching(base, subjects))
    if (commit.length <= MAX_COMMIT_FILES)
      add(
        commit.filter((path) => !isManifest(path)),
        'has changed with one before',
      );

  // In other languages, such as Go and Java, the files of a folder use each other with no import.
  const folders = new Set((found.size > 0 ? unparsed : subjects).map((path) => posix.dirname(path)));
  add(
    [...candidates].filter((path) => folders.has(posix.dirname(path))),
    'is in the same folder',
  );

  const weightOf = (path: string): number =>
    (found.get(path) ?? []).reduce((sum, why) => sum + WEIGHTS[why], 0) / (isSource(path) ? 1 : 4);
  const ranked = nearestFirst([...found.keys()], subjects).sort((a, b) => weightOf(b) - weightOf(a));
  const surplus = new Set(ranked.filter((path) => !isSource(path)).slice(MAX_TESTS_AND_DOCUMENTS));
  return ranked.filter((path) => !surplus.has(path)).map((path) => ({ path, why: [...new Set(found.get(path))] }));
}
