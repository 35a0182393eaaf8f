import { posix } from 'node:path';
import { pathMatcher } from '../../platform/files/patterns.js';

const TEST_FOLDER = /^(.*?\/)??(tests?|specs?|__tests__|__snapshots__|__mocks__|testdata|e2e)\//;
const TEST_FILES = [
  '**/*.test.*',
  '**/*.spec.*',
  '**/*.test-d.ts',
  '**/*_test.*',
  '**/*_spec.*',
  '**/test_*.py',
  '**/tests.py',
  '**/conftest.py',
  '**/test.{js,mjs,cjs,ts}',
];
export const CODE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|groovy|scala|c|cc|cpp|h|hpp|cs|rb|php|swift|exs?|sh)$/;
const NOT_OURS = /(^|\/)(\.[^/]+|vendor|third_party|node_modules)\//;
const NOT_SOURCE =
  /^(docs?|examples?|samples?|bench(es|marks?)?|scripts?|tools|dist|build)\/|^(\.|[^/]*\.conf(ig)?\.\w+$|(setup|noxfile)\.py$)/;
const DOCUMENT = /^((\.harness\/)?docs?\/)?(architecture|design)(\.\w+$|\/)|^readme(\.\w+)?$/i;
const MOST_LISTED = 4;

const unique = (items: string[]): string[] => [...new Set(items)].sort();

/** Folders and globs that cover every test, including tests beside the source. `usual` are the starter's defaults. */
export function testPaths(files: string[], usual: string[] = []): string[] {
  const isUsual = pathMatcher(usual);
  const others = files.filter((file) => !NOT_OURS.test(file) && !isUsual(file));
  const found = unique(others.filter((file) => CODE.test(file)).flatMap((file) => TEST_FOLDER.exec(file)?.[0] ?? []));
  const folders = found.length > MOST_LISTED ? unique(found.map((folder) => `**/${posix.basename(folder)}`)) : found;
  const isInFolder = pathMatcher(folders);
  const beside = others.filter((file) => CODE.test(file) && !isInFolder(file));
  const globs = TEST_FILES.filter((glob) => beside.some(pathMatcher([glob])));
  // A test beside the source keeps its snapshots beside it too.
  const snapshots = globs.some((glob) => /\.(test|spec)\.\*$/.test(glob)) ? ['**/__snapshots__'] : [];
  return [...new Set([...usual, ...folders, ...globs, ...snapshots])];
}

export function sourcePaths(files: string[], tests: string[]): string[] {
  const isTest = pathMatcher(tests);
  const source = files.filter((file) => CODE.test(file) && ![NOT_OURS, NOT_SOURCE].some((not) => not.test(file)));
  const placeOf = (file: string): string => /^(src\/main\/|[^/]+\/)/.exec(file)?.[0] ?? `*${posix.extname(file)}`;
  return unique(source.filter((file) => !isTest(file)).map(placeOf));
}

/** A README is listed in `architecture_docs` to keep it up to date, but it does not describe the architecture. */
export const isReadme = (path: string): boolean => /^readme/i.test(path);

export function documentPaths(files: string[]): string[] {
  const found = unique(files.filter((file) => !CODE.test(file)).flatMap((file) => DOCUMENT.exec(file)?.[0] ?? []));
  return found.sort((a, b) => Number(isReadme(a)) - Number(isReadme(b)));
}

/** One of the files under `tests_dir` that is a test, and not a helper or a fixture. */
export function likelyTestFile(files: string[]): string | undefined {
  const candidates = files.filter(
    (file) =>
      !/(^|[/_.-])(fixtures?|testdata|helpers?|support|conftest|__init__|setup|utils?|common|d\.ts)([/_.-]|$)/.test(
        file,
      ),
  );
  return candidates.find(pathMatcher([...TEST_FILES, '**/*Test.*'])) ?? candidates[0];
}
