// A change to types alone fails no test when it is undone, since the runner strips them. A type checker does notice.
import { isRunnable } from '../core/gates/edits.js';
import { assertsOnTypes } from '../core/gates/type-assertions.js';
import { digestOf } from '../core/text.js';
import { commitOf } from './clone.js';
import { pathsIn } from './subject.js';
import type { Subject } from './subject.js';
import { tryCheck } from './trial.js';

const NOTE = 'Checking the types of the new tests without the rest of the change';

/** Whether a check that passes on the candidate fails for this file's sake on `withoutChange`, a tree with the new tests. */
export async function failsCheckBefore(
  { lab, base, candidate, edits, files, facts }: Subject,
  path: string,
  withoutChange: () => Promise<string>,
): Promise<boolean> {
  if (!edits.some((edit) => edit.path === path && assertsOnTypes(edit))) return false;
  const others = pathsIn(files.after.filter(isRunnable)).filter((other) => other !== path);
  const labelOf = (...parts: string[]): string => `types-${digestOf(parts.join('\n')).slice(0, 10)}`;
  const undoing = (paths: string[]): Promise<string> =>
    commitOf(lab, labelOf(...paths), base, async () => lab.workspace.withPathsFrom(await withoutChange(), base, paths));

  for (const command of lab.config.check_commands.filter((check) => !facts.redChecks.includes(check))) {
    const on = (commit: string): ReturnType<typeof tryCheck> =>
      tryCheck(lab, command, { label: labelOf(command, commit), commit, note: NOTE });
    const before = await on(await undoing(others));
    if (before.passed || before.fault) continue;
    // The control: it is this file that the check rejects, and only for want of the change.
    if ((await on(await undoing([...others, path]))).passed && (await on(candidate)).passed) return true;
  }
  return false;
}
