// A suite that fails has not always run to its end: `unit && api` stops after unit, and a runner may bail out.
import { stepsOf } from '../../project/init/script.js';
import { isRunnable } from '../diff/edits.js';
import { testFileOf, textOf, type CandidateChange } from '../diff/read-change.js';
import { scriptsIn } from '../diff/runner-edits.js';
import type { TestCase } from '../reports/test-case.js';
import { isCode } from '../syntax/languages.js';
import { isOff, type TestFile } from '../test-files/declarations.js';
import { holds } from '../test-files/locate.js';
import { suiteCommand } from '../trials/commands.js';

/** Returns a reason to doubt that a failed run of the suite, which wrote `report`, reached its end. */
export async function findEarlyStop(
  { context, candidate, pathsWithRole }: CandidateChange,
  report: TestCase[],
): Promise<string | undefined> {
  if (!endsWithOneRunner(suiteCommand(context.config), scriptsIn(await textOf(context, candidate, 'package.json'))))
    return 'test_command may have more to run after the runner that failed';
  const names = report.map(({ name }) => name).join('\n');
  const unloaded = report.filter((test) => test.unloaded);
  for (const path of [...(await pathsWithRole('tests')), ...(await pathsWithRole('inline'))].filter(isCode)) {
    const file = await testFileOf(context, candidate, path);
    const title = isRunnable(file) ? lastPlainTitle(file) : undefined;
    if (title && !names.includes(title) && !unloaded.some((test) => holds(file, test)))
      return `its report lacks "${title}" of ${path}`;
  }
  return undefined;
}

const RUNNER =
  /(^|[\s/])(jest|vitest|_?mocha|ava|tap|pytest|rspec|phpunit|mvnw?|gradlew?|--test|(go|cargo|dotnet|playwright|react-scripts) test)(\.m?js)?(\s|$)/;
const SCRIPT_CALL = /^(?:\w+=\S* )*(?:npm|pnpm|yarn) (?:run )?([\w:.-]+)/;
/** This only prints why the command before it failed. */
const ON_FAILURE = / \|\| \{ .*; false; \}$/;
const MAX_DEPTH = 5;

/** The commands of `a && b`, with package scripts opened. Undefined for anything more involved. */
function commandsIn(line: string, scripts: Record<string, string>, depth = 0): string[] | undefined {
  const opened = stepsOf(line)?.map((words) => {
    const command = words.join(' ');
    const name = SCRIPT_CALL.exec(command)?.[1] ?? '';
    if (!Object.hasOwn(scripts, name) || depth === MAX_DEPTH) return [command];
    const whole = [`pre${name}`, name, `post${name}`].flatMap((hook) => scripts[hook] ?? []).join(' && ');
    return commandsIn(whole, scripts, depth + 1);
  });
  return opened?.every((commands) => commands !== undefined) ? opened.flat() : undefined;
}

/**
 * Whether the test runner is the last command, so that a failing test cannot keep a later command from running.
 * `scripts` are those of package.json.
 */
export function endsWithOneRunner(command: string, scripts: Record<string, string>): boolean {
  const commands = commandsIn(command.replace(ON_FAILURE, ''), scripts) ?? [];
  return commands.length > 0 && commands.findIndex((one) => RUNNER.test(one)) === commands.length - 1;
}

/**
 * Returns the last title in a file that a report would show unchanged. A run that stopped early lacks this title for
 * some file.
 */
const lastPlainTitle = ({ tests }: TestFile): string | undefined =>
  tests.findLast((test) => !isOff(test) && /^\w[\w ,.-]*$/.test(test.title))?.title.trim();
