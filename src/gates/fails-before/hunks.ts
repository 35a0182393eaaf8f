import { oneLine } from '../../platform/text.js';
import { hunksOf, withHunkUndone, type Edit, type Hunk } from '../diff/edits.js';
import type { TestedChange } from '../diff/read-change.js';
import { languageOf, scan } from '../test-files/scan.js';
import { passesExcept } from '../trials/trial.js';
import type { Budget } from '../trials/variant.js';
import type { Target } from './file-results.js';

const MAX_HUNKS = 40;
const MAX_FILES_ALONE = 3;

function meaningOf(path: string, text: string): string {
  const { code, literals } = scan(path, text);
  return JSON.stringify([code.replace(/\s+/g, ''), literals.map(({ value }) => value)]);
}

const isCosmetic = ({ path, after }: Edit, hunk: Hunk): boolean =>
  meaningOf(path, after) === meaningOf(path, withHunkUndone(after, hunk));

/** Undoes single hunks of the source, largest first, and warns of those that no test notices. */
export async function findUnnoticedHunks(
  change: TestedChange,
  budget: Budget,
  failingFiles: Target[],
): Promise<string[]> {
  const { context, candidate, edits, suite } = change;
  const source = edits.filter(({ role }) => role === 'source');
  // Text that is not UTF-8 would not be written back as it was.
  const isUsable = ({ path, after, before }: Edit): boolean =>
    !!languageOf(path) && after !== '' && !(before + after).includes('\uFFFD');
  const size = ({ added, removed }: Hunk): number => added.length + removed.length;
  const all = source.filter(isUsable).flatMap((edit) => hunksOf(edit).map((hunk) => ({ edit, hunk })));
  // The only hunk is the whole change, which has been undone already.
  if (all.length === 1 && source.length === 1) return [];
  const hunks = all
    .sort((a, b) => size(b.hunk) - size(a.hunk))
    .slice(0, MAX_HUNKS)
    .filter(({ edit, hunk }) => !isCosmetic(edit, hunk));

  const quickest = failingFiles.filter(({ alone }) => alone).map(({ file }) => file.path);
  const warnings: string[] = [];
  for (const { edit, hunk } of hunks) {
    const where = `${edit.path}:${hunk.line}`;
    const tree = (): Promise<string> =>
      context.workspace.withFiles(candidate, { [edit.path]: withHunkUndone(edit.after, hunk) });
    let unnoticed = true;
    for (const only of [...quickest.slice(0, MAX_FILES_ALONE), undefined]) {
      if (!unnoticed) break;
      const trial = await budget.try({
        name: `hunk ${where}`,
        tree,
        note: 'Checking, on a copy, that the tests notice when a part of the change is missing',
        only,
      });
      unnoticed = trial !== undefined && passesExcept(trial, suite.excused);
    }
    if (unnoticed)
      warnings.push(
        `${where}: no test fails when this hunk is undone: ${oneLine([...hunk.added, ...hunk.removed].join(' '), 120)}`,
      );
  }
  return warnings;
}
