// Finds test files that pass whatever the code does.
import { isRunnable } from '../diff/edits.js';
import { textOf, type TestedChange } from '../diff/read-change.js';
import { hollowedOut } from '../mutants/make.js';
import { importsOf } from '../test-files/imports.js';
import { isInert } from '../test-files/inert.js';
import { resultsOn, type FileResult, type Target } from './file-results.js';

/** Such a test is sound, and passes on code that does nothing. */
const EXPECTS_NO_ERROR = /doesNot(Throw|Reject)|not\.toThrow|does_not_raise/;

/**
 * Whether a changed test file also passes on code that does nothing. This is asked only if it was not seen to fail by
 * an assertion, and does not depend on the proof budget as the single mutants do.
 */
export async function cannotFail(
  change: TestedChange,
  target: Target,
  { result, isShallow }: FileResult,
): Promise<boolean> {
  const { context, candidate, edits, files } = change;
  const { file } = target;
  const isChanged = files.after.some(({ path }) => path === file.path);
  if (!isChanged || !isRunnable(file) || (result !== 'passed' && !isShallow)) return false;
  const old = new Set(files.before.flatMap(({ tests }) => tests.map(({ title, body }) => title + body)));
  const written = file.tests.filter(({ title, body }) => !old.has(title + body));
  if (written.length > 0 && written.every((test) => isInert(file, test))) return true;
  const code = written.length > 0 ? written.map(({ body }) => body).join('\n') : file.code;
  if (EXPECTS_NO_ERROR.test(code)) return false;

  // A file that passed may be about any code that it imports. One that failed for lack of a name is about the new code.
  const imported = importsOf(file, await change.pathsWithRole('source'));
  const changed = edits.filter(({ role, kind }) => role === 'source' && kind !== 'deleted');
  const modules =
    result === 'passed'
      ? await Promise.all(
          imported.map(async (path) => ({ path, before: '', after: await textOf(context, candidate, path) })),
        )
      : changed;
  // A sound test may pass on an empty result or on a wrong one, but not on both.
  for (const filling of ['empty', 'junk'] as const) {
    const hollow: Record<string, string> = {};
    for (const module of modules) {
      const text = await hollowedOut(module, filling);
      // What cannot be hollowed out, such as a file of constants from another module, may be what the test is about.
      if (text === undefined && imported.includes(module.path)) return false;
      if (text !== undefined) hollow[module.path] = text;
    }
    if (Object.keys(hollow).length === 0) return false;
    const tree = (): Promise<string> => context.workspace.withFiles(candidate, hollow);
    const name = `hollow ${filling} ${result === 'passed' ? file.path : ''}`;
    const found = await resultsOn(change, { name, tree, note: 'Checking that the new tests can fail' }, [target]);
    if (found.get(target)?.result !== 'passed') return false;
  }
  return true;
}
