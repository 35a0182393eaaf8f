// Finds files of expected results that lie outside tests_dir and have no telling name. They are recognised by being
// named in tests and not in the source.
import { posix } from 'node:path';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import type { Mention } from '../../platform/git/store/search.js';
import type { Config } from '../../project/config/schema.js';
import { isRecordedResult, rolesOf, type Edit } from '../diff/edits.js';
import { isCode } from '../syntax/languages.js';

/**
 * Returns the changed files that are not code, not already known as expected results, and not architecture documents.
 */
export function dataEdits(edits: Edit[], { architecture_docs }: Config): Edit[] {
  const isKept = pathMatcher([...architecture_docs, '.harness']);
  return edits.filter(
    (edit) =>
      edit.kind === 'modified' &&
      ['source', 'document'].includes(edit.role) &&
      !isCode(edit.path) &&
      !isKept(edit.path) &&
      !isRecordedResult(edit),
  );
}

/** Returns the strings by which code may name the file's folder, or one above it, to list it or to build a path. */
const folderNames = (path: string): string[] =>
  path
    .split('/')
    .slice(0, -1)
    .filter((name) => name !== '..')
    .flatMap((name) => [`${name}/`, ...["'", '"'].flatMap((quote) => [`/${name}${quote}`, quote + name + quote])]);

export const namesOf = ({ path }: Edit): string[] => [posix.basename(path), ...folderNames(path)];

/** Returns the files in `data` that only tests read, judging by where their names are mentioned. */
export function readByTestsOnly(data: Edit[], mentions: Mention[], config: Config): Edit[] {
  const roleOf = rolesOf(config);
  const sourceDirs = config.source_dirs.filter((dir) => cleanPattern(dir) !== '.');
  const isInSource = pathMatcher(sourceDirs);
  const code = mentions.filter(({ path }) => isCode(path));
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
