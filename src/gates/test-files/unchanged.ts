import { pathMatcher } from '../../platform/files/patterns.js';
import { isRunnable } from '../diff/edits.js';
import { testFileOf, type TestedChange } from '../diff/read-change.js';
import { isCode } from '../syntax/languages.js';
import type { TestFile } from './declarations.js';

export const MAX_FILES = 12;

/** Returns the first few runnable test files that the change does not touch. */
export async function unchangedTests(change: TestedChange): Promise<TestFile[]> {
  const { context, candidate, edits, settings } = change;
  const isWaived = pathMatcher(settings.removesTests);
  const paths = (await change.pathsWithRole('tests')).filter(
    (path) => isCode(path) && !isWaived(path) && !edits.some((edit) => edit.path === path),
  );
  const found: TestFile[] = [];
  for (const path of paths.slice(0, 10 * MAX_FILES)) {
    const file = await testFileOf(context, candidate, path);
    if (isRunnable(file) && found.push(file) === MAX_FILES) break;
  }
  return found;
}
