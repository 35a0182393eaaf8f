// Runs the tests on mutants of the change, to see whether they would notice a small fault in it.
import { join } from 'node:path';
import { exists } from '../../platform/files/files.js';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import type { TestedChange } from '../diff/read-change.js';
import type { Mutants } from '../proof.js';
import type { Budget } from '../trials/budget.js';
import { tryAlone } from '../trials/variant.js';
import { otherTestsOf, tryFiles, tryMutant, type Catch, type Judged } from './judge.js';
import { chooseMutants, mutantsIn, type Mutant } from './make.js';
import { movedLines } from './new-code.js';

export const MAX_MUTANTS = 20;
/** Those that do not build are not counted, so a few more are kept ready. */
const MAX_TRIES = 30;
const MAX_FILES_ALONE = 3;
/** Tests are not expected to reach these, even where `source_dirs` takes in the whole project. */
const NOT_THE_PRODUCT =
  /^(\.|(examples?|bench(marks?)?|scripts|tools|docs?)\/|(setup|noxfile)\.py$|build\.rs$)|\.(config|conf)\.\w+$/;

/** With more cited files, one run of the suite is quicker. */
export const filesForMutants = ({ suite }: TestedChange, cited: string[]): string[] =>
  cited.length <= MAX_FILES_ALONE || suite.isRedWithoutReport ? cited : [];

export interface MutantOptions {
  all: Mutant[];
  clones: TestedChange[];
  /** The test files that are cited for the change, and that can be run alone. */
  cited: string[];
  /** Whether it still matters which single tests catch a mutant, given the catches so far. */
  needsNames(catches: Catch[]): boolean;
}

export async function mutantsOf(change: TestedChange): Promise<Mutant[]> {
  if (change.context.config.proof_budget_seconds === 0) return [];
  const folders = change.context.config.source_dirs.filter((dir) => cleanPattern(dir) !== '.');
  const isProduct = folders.length > 0 ? pathMatcher(folders) : (path: string): boolean => !NOT_THE_PRODUCT.test(path);
  // Text that is not UTF-8 would not be written back as it was.
  const source = change.edits.filter(
    ({ path, role, after }) => ['source', 'inline'].includes(role) && isProduct(path) && !after.includes('\uFFFD'),
  );
  const moved = movedLines(source);
  return (await Promise.all(source.map((edit) => mutantsIn(edit, moved)))).flat();
}

/** Where tests still have to show that they check the new code, emptied functions settle that soonest. */
function inOrder(all: Mutant[], needsNames: boolean): Mutant[] {
  const emptied = all.filter(({ kind, isInNewCode }) => needsNames && kind === 'body' && isInNewCode);
  const chosen = [...chooseMutants(emptied, 5), ...chooseMutants(all, MAX_TRIES)];
  // Two faults may give the same text, which is one trial.
  const keys = chosen.map((mutant) => mutant.path + mutant.text());
  return chosen.filter((_, at) => keys.indexOf(keys[at]!) === at);
}

/** Undefined if the change has no line to make a mutant of, or the budget allows none. */
export async function tryMutants(
  change: TestedChange,
  budget: Budget,
  options: MutantOptions,
): Promise<{ mutants: Mutants; catches: Catch[] } | undefined> {
  const { candidate, suite } = change;
  const { cited, clones } = options;
  const waiting = inOrder(options.all, options.needsNames([]));
  if (waiting.length === 0) return undefined;
  const usual = cited[0] === undefined ? undefined : await tryAlone(change, candidate, cited[0]);
  const aloneMs = usual?.ms ?? 0;
  const mutants: Mutants = { tried: 0, caught: 0, survived: [] };
  const catches: Catch[] = [];
  const others = new Map<string, Promise<string[]>>();

  /** Tries single files, which any clone may do. A mutant that is `not tried` is left to the suite. */
  async function tryInClone(clone: TestedChange, share: Budget, mutant: Mutant): Promise<Judged> {
    // One run of the suite names every test that catches the mutant, where a file's own run writes no report.
    const isReported = cited.length === 1 && usual?.tests;
    if (mutant.isInNewCode && suite.trial.tests && !isReported && options.needsNames(catches))
      return { outcome: 'not tried' };
    const judged = await tryFiles(clone, share, mutant, cited);
    if (judged.outcome !== 'survived') return judged;
    const { path, probe } = mutant;
    if (probe && (await tryFiles(clone, share, { ...mutant, text: probe }, cited)).outcome !== 'caught')
      return { outcome: 'not counted' };
    if (!others.has(path)) others.set(path, otherTestsOf(change, path, cited, aloneMs));
    const further = await tryFiles(clone, share, mutant, await others.get(path)!);
    return further.outcome === 'not tried' && suite.isRedWithoutReport ? judged : further;
  }

  async function tryInSuite(mutant: Mutant): Promise<Judged> {
    const judged = await tryMutant(change, budget, mutant);
    if (judged.outcome !== 'survived' || !mutant.probe || cited.length > 0) return judged;
    const probed = await tryMutant(change, budget, { ...mutant, text: mutant.probe });
    return probed.outcome === 'caught' ? judged : { outcome: 'not counted' };
  }

  let hasTime = true;
  let uncounted = 0;
  const survivors = new Set<Mutant>();
  function take(mutant: Mutant, { outcome, by }: Judged): void {
    hasTime &&= outcome !== 'no time';
    if (by) catches.push(by);
    if (outcome === 'caught') mutants.caught++;
    if (outcome === 'survived') survivors.add(mutant);
    if (outcome === 'not counted') uncounted++;
    mutants.tried = mutants.caught + survivors.size;
  }
  const isDue = (at: number): boolean => hasTime && at < waiting.length && at - uncounted < MAX_MUTANTS;
  const orInSuite = async (mutant: Mutant, judged: Judged): Promise<Judged> =>
    judged.outcome === 'not tried' && !change.beforeTrial ? tryInSuite(mutant) : judged;

  // Tests that share a service could fail because of each other, and such a failure must not prove anything.
  let first = 0;
  for (; isDue(first) && (clones.length === 1 || options.needsNames(catches)); first++) {
    const mutant = waiting[first]!;
    take(mutant, await orInSuite(mutant, await tryInClone(change, budget, mutant)));
  }

  // Whichever clone is free takes the next mutant. That is recorded, since a running trial belongs to its clone.
  const owners = new Map<number, Promise<number>>();
  // A step that is entered again learns the recorded outcomes in another order, yet must finish each trial that it began.
  const isTaken = (at: number): Promise<boolean> => exists(join(change.context.step.dir, `clone-of-${at}.json`));
  const forSuite = new Set<Mutant>();
  await budget.together(clones, async (clone, share, number) => {
    for (let at = first; isDue(at) || (await isTaken(at)); at++) {
      if (!owners.has(at))
        owners.set(
          at,
          change.context.step.once(`clone-of-${at}`, async () => number),
        );
      if ((await owners.get(at)) !== number) continue;
      const judged = await tryInClone(clone, share, waiting[at]!);
      if (judged.outcome === 'not tried') forSuite.add(waiting[at]!);
      else take(waiting[at]!, judged);
    }
  });
  for (const mutant of waiting) if (hasTime && forSuite.has(mutant)) take(mutant, await tryInSuite(mutant));

  // The order in which the clones finish must not show.
  mutants.survived = waiting
    .flatMap((mutant) =>
      survivors.has(mutant) ? { path: mutant.path, line: mutant.line, from: mutant.from, to: mutant.to } : [],
    )
    .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  return mutants.tried > 0 ? { mutants, catches } : undefined;
}
