// A change to types alone fails no test when it is undone, since the runner strips them. A type checker does notice.
import { isRunnable } from '../core/gates/edits.js';
import { linesBlamed, typeAssertionLines } from '../core/gates/type-assertions.js';
import { digestOf } from '../core/text.js';
import { readTail } from '../host/files.js';
import { commitOf } from './clone.js';
import { pathsIn } from './subject.js';
import type { Subject } from './subject.js';
import { tryCheck } from './trial.js';

const NOTE = 'Checking the types of the new tests without the rest of the change';
const OUTPUT_BYTES = 1_000_000;

const labelOf = (...parts: string[]): string => `types-${digestOf(parts.join('\n')).slice(0, 10)}`;

/**
 * The lines of a changed test file whose type assertions a check rejects on `withoutChange`, a tree with the new tests.
 * An error elsewhere, such as a missing import, shows nothing.
 */
export async function typeAssertionsFailing(
  { lab, base, candidate, files, facts }: Subject,
  path: string,
  withoutChange: () => Promise<string>,
): Promise<number[]> {
  const asserting = typeAssertionLines(files.after.find((file) => file.path === path)?.text ?? '');
  const commands = lab.config.check_commands.filter((check) => !facts.redChecks.includes(check));
  if (asserting.length === 0 || commands.length === 0) return [];

  // Without the other new tests, since a check may stop at the first package that fails.
  const tests = files.after.filter((file) => isRunnable(file) || typeAssertionLines(file.text).length > 0);
  const others = pathsIn(tests).filter((other) => other !== path);
  const tree = async (): Promise<string> => lab.workspace.withPathsFrom(await withoutChange(), base, others);
  const commit = await commitOf(lab, labelOf(path), base, tree);
  for (const command of commands) {
    const { passed, log } = await tryCheck(lab, command, { label: labelOf(command, commit), commit, note: NOTE });
    const blamed = passed || !log ? [] : linesBlamed(await readTail(log, OUTPUT_BYTES), path);
    const failing = asserting.filter((line) => blamed.includes(line));
    const after = {
      label: labelOf(command, candidate),
      commit: candidate,
      note: 'Checking the types of the new tests',
    };
    if (failing.length > 0 && (await tryCheck(lab, command, after)).passed) return failing;
  }
  return [];
}
