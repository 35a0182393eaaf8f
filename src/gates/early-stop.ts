import { testFileOf, textOf, type ReadChange } from './read-change.js';
import { suiteCommand } from './rules/commands.js';
import { endsWithOneRunner, lastPlainTitle } from './rules/early-stop.js';
import { isRunnable } from './rules/edits.js';
import { holds } from './rules/locate.js';
import { scriptsIn } from './rules/runner.js';
import { languageOf } from './rules/scan.js';
import type { TestCase } from './rules/tests.js';

/** Says why a run of the suite that failed, and wrote `report`, is not known to have reached its end. */
export async function findEarlyStop(
  { context, candidate, pathsOf }: ReadChange,
  report: TestCase[],
): Promise<string | undefined> {
  if (!endsWithOneRunner(suiteCommand(context.config), scriptsIn(await textOf(context, candidate, 'package.json'))))
    return 'test_command may have more to run after the runner that failed';
  const names = report.map(({ name }) => name).join('\n');
  const unloaded = report.filter((test) => test.unloaded);
  for (const path of [...(await pathsOf('tests')), ...(await pathsOf('inline'))].filter(languageOf)) {
    const file = await testFileOf(context, candidate, path);
    const title = isRunnable(file) ? lastPlainTitle(file) : undefined;
    if (title && !names.includes(title) && !unloaded.some((test) => holds(file, test)))
      return `its report lacks "${title}" of ${path}`;
  }
  return undefined;
}
