// A change to types alone fails no test when it is undone, since the runner strips them. A type checker does notice.
import { readTail } from '../../platform/files/files.js';
import { pathsOf } from '../../platform/git/change.js';
import { digestOf } from '../../platform/text.js';
import { isRunnable } from '../diff/edits.js';
import type { TestedChange } from '../diff/read-change.js';
import type { TestFile } from '../test-files/declarations.js';
import { importsOf } from '../test-files/imports.js';
import { commitOf } from '../trees/clone.js';
import { tryCheck, type TrialOptions } from '../trials/run-trial.js';
import type { Trial } from '../trials/trial.js';
import { linesBlamed, typeAssertionLines } from './type-assertions.js';

const NOTE = 'Checking the types of the new tests';
const NOTE_BEFORE = `${NOTE} without the rest of the change`;
const OUTPUT_BYTES = 1_000_000;

const labelOf = (...parts: string[]): string => `types-${digestOf(parts.join('\n')).slice(0, 10)}`;

/**
 * Returns the lines of a changed test file whose type assertions a check rejects on `withoutChange`, the base with the
 * new tests. An error on another line, such as a missing import, proves nothing.
 */
export async function typeAssertionsFailing(
  { context, base, candidate, files, facts }: TestedChange,
  path: string,
  withoutChange: () => Promise<string>,
): Promise<number[]> {
  const asserting = typeAssertionLines(files.after.find((file) => file.path === path)?.text ?? '');
  const commands = context.config.check_commands.filter((check) => !facts.redChecks.includes(check));
  if (asserting.length === 0 || commands.length === 0) return [];

  // The other new tests are left out, because a check may stop at the first package that fails.
  const others = testsApartFrom(path, files.after);
  const alone = (name: string, tree: () => Promise<string>): Promise<string> =>
    commitOf(context, labelOf(path, name), base, async () =>
      context.workspace.withPathsFrom(await tree(), base, others),
    );
  const run = (command: string, commit: string, options: Pick<TrialOptions, 'note' | 'afresh'>): Promise<Trial> =>
    tryCheck(context, command, { label: labelOf(command, commit, String(options.afresh)), commit, ...options });
  const blamedBy = async ({ log }: Trial): Promise<number[]> =>
    log ? linesBlamed(await readTail(log, OUTPUT_BYTES), path) : [];

  const before = await alone('before', withoutChange);
  for (const command of commands) {
    const rejection = await run(command, before, { note: NOTE_BEFORE });
    const blamed = rejection.passed ? [] : await blamedBy(rejection);
    const failing = asserting.filter((line) => blamed.includes(line));
    if (failing.length === 0) continue;
    // The line may have failed only because the other tests were left out, or a linter may name it either way. So the
    // check also runs with the change, and past the cache, which keeps no log.
    const control = await run(command, await alone('after', async () => candidate), { note: NOTE, afresh: true });
    const anyway = await blamedBy(control);
    const own = failing.filter((line) => !anyway.includes(line));
    if (own.length > 0 && (await run(command, candidate, { note: NOTE })).passed) return own;
  }
  return [];
}

/** The changed files that hold tests or type assertions, and that `path` does not import. */
function testsApartFrom(path: string, changed: TestFile[]): string[] {
  const needed = new Set([path]);
  for (const one of needed) {
    const file = changed.find((other) => other.path === one);
    for (const used of file ? importsOf(file, pathsOf(changed)) : []) needed.add(used);
  }
  const tests = changed.filter((file) => isRunnable(file) || typeAssertionLines(file.text).length > 0);
  return pathsOf(tests).filter((other) => !needed.has(other));
}
