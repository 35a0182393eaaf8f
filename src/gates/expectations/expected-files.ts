// Expected results that lie outside tests_dir under no telling name. Such a file is one that tests name and the source does not.
import { posix } from 'node:path';
import type { Mention } from '../../platform/git/store/search.js';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import type { Config } from '../../project/config/schema.js';
import { isRecordedResult, rolesOf, type Edit } from '../diff/edits.js';
import { languageOf } from '../test-files/scan.js';

/** The changed files that are neither code, nor known as expected results already, nor the documenter's. */
export function dataEdits(edits: Edit[], { architecture_docs }: Config): Edit[] {
  const isKept = pathMatcher([...architecture_docs, '.harness']);
  return edits.filter(
    (edit) =>
      edit.kind === 'modified' &&
      ['source', 'document'].includes(edit.role) &&
      !languageOf(edit.path) &&
      !isKept(edit.path) &&
      !isRecordedResult(edit),
  );
}

/** How code may name the file's folder, or one above it, to list it or to build a path. */
const folderNames = (path: string): string[] =>
  path
    .split('/')
    .slice(0, -1)
    .filter((name) => name !== '..')
    .flatMap((name) => [`${name}/`, ...["'", '"'].flatMap((quote) => [`/${name}${quote}`, quote + name + quote])]);

export const namesOf = ({ path }: Edit): string[] => [posix.basename(path), ...folderNames(path)];

/** Those of `data` that only tests read, as far as `mentions` of their names show. */
export function readByTestsOnly(data: Edit[], mentions: Mention[], config: Config): Edit[] {
  const roleOf = rolesOf(config);
  const sourceDirs = config.source_dirs.filter((dir) => cleanPattern(dir) !== '.');
  const isInSource = pathMatcher(sourceDirs);
  const code = mentions.filter(({ path }) => languageOf(path));
  const textsIn = (matches: (path: string) => boolean): Set<string> =>
    new Set(code.filter(({ path }) => matches(path)).map(({ text }) => text));
  const inTests = textsIn((path) => roleOf(path) === 'tests');
  // A script that records the results anew names them too, so only source_dirs count where they are set.
  const inSource = textsIn((path) => roleOf(path) !== 'tests' && (sourceDirs.length === 0 || isInSource(path)));
  return data.filter(({ path }) => {
    const name = posix.basename(path);
    if (inSource.has(name) || inTests.has(name)) return !inSource.has(name);
    const folders = isInSource(path) ? [] : folderNames(path);
    return folders.some((text) => inTests.has(text)) && !folders.some((text) => inSource.has(text));
  });
}
