// Runs the tests on mutants of the change, to see whether they would notice a small fault in it.
import { posix } from 'node:path';
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import { isRunnable, rolesOf } from '../diff/edits.js';
import { testFileOf, type TestedChange } from '../diff/read-change.js';
import type { Mutants } from '../proof.js';
import { except, type TestCase } from '../reports/test-case.js';
import { failuresOf, passesExcept, type Trial } from '../trials/trial.js';
import { tryAlone, type Budget } from '../trials/variant.js';
import { chooseMutants, mutantsIn, type Mutant } from './make.js';

export const MAX_MUTANTS = 20;
/** Those that do not build are not counted, so a few more are kept ready. */
const MAX_TRIES = 30;
const MAX_FILES_ALONE = 3;
/** A mutant hangs if its tests take this many times their usual time, and this much more. */
const [SLOWDOWN, GRACE_MS] = [3, 5000];
/** Tests are not expected to reach these, even where `source_dirs` takes in the whole project. */
const NOT_THE_PRODUCT =
  /^(\.|(examples?|bench(marks?)?|scripts|tools|docs?)\/|(setup|noxfile)\.py$|build\.rs$)|\.(config|conf)\.\w+$/;

/** What noticed a mutant of new code: the test file that was run, or the suite, and the tests that failed if a report names them. */
export interface Catch {
  file?: string;
  tests: TestCase[];
}

export interface MutantOptions {
  /** The test files that are cited for the change, and that can be run alone. */
  cited: string[];
  /** Whether it still matters which single tests catch a mutant, given the catches so far. */
  needsNames(catches: Catch[]): boolean;
}

async function mutantsOf(change: TestedChange): Promise<Mutant[]> {
  const folders = change.context.config.source_dirs.filter((dir) => cleanPattern(dir) !== '.');
  const isProduct = folders.length > 0 ? pathMatcher(folders) : (path: string): boolean => !NOT_THE_PRODUCT.test(path);
  // Text that is not UTF-8 would not be written back as it was.
  const source = change.edits.filter(
    ({ path, role, after }) => ['source', 'inline'].includes(role) && isProduct(path) && !after.includes('\uFFFD'),
  );
  return (await Promise.all(source.map(mutantsIn))).flat();
}

/** The other test files that name a module. Undefined stands for the suite, where none does or that is quicker. */
async function otherTestsOf(
  change: TestedChange,
  path: string,
  cited: string[],
  aloneMs: number,
): Promise<(string | undefined)[]> {
  const { context, candidate, suite } = change;
  const { dir, name } = posix.parse(path);
  const module = /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) : name;
  if (cited.length === 0 || !module) return [undefined];
  const roleOf = rolesOf(context.config);
  const naming = new Set((await context.workspace.mentions(candidate, [module])).map((mention) => mention.path));
  const tests = [...naming].filter((file) => roleOf(file) === 'tests' && !cited.includes(file));
  if (tests.length * aloneMs >= suite.trial.ms) return [undefined];
  const usable: string[] = [];
  for (const file of tests) if (isRunnable(await testFileOf(context, candidate, file))) usable.push(file);
  return usable.length > 0 ? usable : [undefined];
}

function outcomeOf(trial: Trial, excused: TestCase[]): 'survived' | 'caught' | 'does not build' {
  if (trial.fault === 'timeout') return 'caught';
  if (passesExcept(trial, excused)) return 'survived';
  const failures = except(failuresOf(trial), excused);
  if (failures.some(({ unloaded }) => !unloaded)) return 'caught';
  return trial.lacks === 'module' || trial.fault === 'setup' || trial.fault === 'command' ? 'does not build' : 'caught';
}

/** Undefined if the change has no line to make a mutant of, or the budget allows none. */
export async function tryMutants(
  change: TestedChange,
  budget: Budget,
  options: MutantOptions,
): Promise<{ mutants: Mutants; catches: Catch[] } | undefined> {
  const { context, candidate, suite } = change;
  if (context.config.proof_budget_seconds === 0) return undefined;
  const all = await mutantsOf(change);
  const cited = options.cited.length <= MAX_FILES_ALONE ? options.cited : [];
  const mutants: Mutants = { tried: 0, caught: 0, survived: [] };
  const catches: Catch[] = [];
  const others = new Map<string, (string | undefined)[]>();

  /** The run of the same tests on the code as it is. A file that does not pass alone can show nothing. */
  const control = async (only?: string): Promise<Trial> => (only ? tryAlone(change, candidate, only) : suite.trial);

  async function attempt(
    mutant: Mutant,
    number: number,
    only?: string,
  ): Promise<ReturnType<typeof outcomeOf> | 'no time'> {
    const usual = await control(only);
    if (!passesExcept(usual, suite.excused)) return attempt(mutant, number);
    const trial = await budget.try({
      name: `mutant ${number}`,
      tree: () => context.workspace.withFiles(candidate, { [mutant.path]: mutant.text() }),
      note: 'Checking, on a copy, that the tests notice small faults in the changed lines',
      only,
      timeoutMs: usual.ms > 0 ? SLOWDOWN * usual.ms + GRACE_MS : undefined,
    });
    if (!trial) return 'no time';
    const outcome = outcomeOf(trial, suite.excused);
    const tests = except(failuresOf(trial), suite.excused).filter(({ unloaded }) => !unloaded);
    // A mutant that hangs or stops the load is noticed by any test, even one that asserts nothing.
    const isByAssertion = outcome === 'caught' && !trial.fault && (tests.length > 0 || !trial.tests);
    if (isByAssertion && mutant.isInNewCode) catches.push({ file: only, tests });
    return outcome;
  }

  async function judge(mutant: Mutant, number: number): ReturnType<typeof attempt> {
    const controls = await Promise.all(cited.slice(0, 1).map(control));
    // One run of the suite names every test that catches the mutant, where a file's own run writes no report.
    const isReported = cited.length === 1 && controls[0]?.tests;
    if (mutant.isInNewCode && suite.trial.tests && !isReported && options.needsNames(catches))
      return attempt(mutant, number);
    for (const file of cited) {
      const outcome = await attempt(mutant, number, file);
      if (outcome !== 'survived') return outcome;
    }
    const { path } = mutant;
    if (!others.has(path)) others.set(path, await otherTestsOf(change, path, cited, controls[0]?.ms ?? 0));
    for (const file of others.get(path) ?? []) {
      const outcome = await attempt(mutant, number, file);
      if (outcome !== 'survived') return outcome;
    }
    return 'survived';
  }

  // Where tests still have to show that they check the new code, emptied functions settle that soonest.
  const first = options.needsNames([])
    ? chooseMutants(
        all.filter(({ kind, isInNewCode }) => kind === 'body' && isInNewCode),
        5,
      )
    : [];
  const chosen = [...new Set([...first, ...chooseMutants(all, MAX_TRIES)])];
  for (const [number, mutant] of chosen.entries()) {
    if (mutants.tried === MAX_MUTANTS) break;
    const outcome = await judge(mutant, number);
    if (outcome === 'no time') break;
    if (outcome === 'does not build') continue;
    const { path, line, from, to } = mutant;
    mutants.tried++;
    if (outcome === 'caught') mutants.caught++;
    else mutants.survived.push({ path, line, from, to });
  }
  mutants.survived.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  return mutants.tried > 0 ? { mutants, catches } : undefined;
}
